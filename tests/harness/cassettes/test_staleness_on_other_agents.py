import pytest

from askgate.harness.agents.acp import PRESETS
from tests.kit.hosts import hosts_path
from tests.kit.projects import failures
from tests.kit.runs import DONE, write_skill

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("agent", PRESETS)
def test_only_the_loaded_skill_counts_in_full(record, replay, project, agent):
    loaded, other = (write_skill(project / "office/skills", name) for name in ("memo", "deploy"))
    keys = {"agent": agent, "prompt": "/office:memo", "session": {"plugins": {"local_plugins": ["office"]}}}
    cassette = record([DONE], env={"PATH": hosts_path(agent)}, **keys)
    for skill in (loaded, other):
        (skill / "SKILL.md").write_text((skill / "SKILL.md").read_text() + "Be brief.")
    assert "(skills/memo/SKILL.md)" in failures(replay(cassette, "--strict", code=1))[0][1]
