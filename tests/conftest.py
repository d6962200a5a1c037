import os

import pytest
from hypothesis import settings

from tests.kit import CLAUDE, ROOT, Askgate, isolated_environment

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _isolated(request, tmp_path_factory, monkeypatch):
    """No test sees the developer's HOME, keys or settings."""
    environment = isolated_environment(tmp_path_factory.mktemp("home"))
    if not any(map(request.node.get_closest_marker, ("agent", "hosts"))):
        environment["ASKGATE_CLAUDE_BIN"] = str(ROOT / "tests/kit/unmarked-test.sh")
    elif request.node.get_closest_marker("agent") and not os.path.exists(CLAUDE):
        pytest.fail("This test needs the real Claude Code: run it with `make test`.", pytrace=False)
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def askgate(tmp_path):
    """The real command, run in `tmp_path`."""
    runner = Askgate(tmp_path)
    yield runner
    runner.stop_all()
