import subprocess
from pathlib import Path

import pytest

from askgate.harness.cassettes.places import Places
from askgate.harness.spec import RunSpec


def places(skill):
    return Places(RunSpec(name="a", prompt="b", plugins=[skill]), None, Path("/state/runs/1"))


@pytest.mark.parametrize("skill", ["/plain/skill", '/my skills/it\'s "$(here)"'])
@pytest.mark.parametrize("recorded", ["/@skill1/a", "'/@skill1/a'", '"/@skill1/a"', "\"\"''/@skill1/a"])
def test_a_path_stays_one_word_in_a_command(skill, recorded):
    command = places(skill).restore_command(f"printf '%s|' {recorded}")
    assert subprocess.check_output(["sh", "-c", command], text=True) == f"{skill}/a|"


def test_only_whole_paths_are_hidden():
    text = r"/my\ skill/a /my skill/b /my skills /other/my skill /tmp/-state-runs-1-work file:///state/runs/1/work"
    assert (
        places("/my skill").hide(text)
        == "/@skill1/a /@skill1/b /my skills /other/my skill /tmp/@run-slug-work file:///@run/work"
    )
