import pytest

from tests.kit import CLAUDE
from tests.kit.runs import DONE, finished_run

pytestmark = pytest.mark.agent


@pytest.mark.parametrize(("version", "is_too_old"), [("2.1.186", True), ("2.1.187", False), ("2.10.0", False)])
def test_an_agent_that_cannot_hide_the_key_is_refused(askgate, tmp_path, version, is_too_old):
    """The real agent, with another version number in its output."""
    wrapper = tmp_path / "claude"
    wrapper.write_text(f'#!/bin/sh\n"{CLAUDE}" "$@" | sed -uE "s/2\\.1\\.[0-9]{{3}}/{version}/g"\n')
    wrapper.chmod(0o755)
    env = {"ASKGATE_CLAUDE_BIN": str(wrapper), "ANTHROPIC_API_KEY": "dummy"}
    run, _ = finished_run(askgate, [DONE], env=env, code=2 * is_too_old)
    said = [run.stderr, askgate("doctor", env=env).stderr]
    assert ["too old to hide the model's key" in text for text in said] == [is_too_old, is_too_old]
