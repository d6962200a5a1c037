import html
import json
import shlex
import subprocess
import unicodedata
from pathlib import Path
from urllib.parse import quote, quote_plus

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


MINE = "/srv/it's my café"


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        (shlex.quote(f"{MINE}/a"), "'/@skill1/a'"),
        (r"'/srv/it'\''s my café/a'", "'/@skill1/a'"),
        (r"/srv/it\'s\ my\ café/a", "/@skill1/a"),
        (r"$'/srv/it\'s my caf\303\251/a'", "$'/@skill1/a'"),
        ("""/srv/"it's my café"/a""", "/@skill1/a"),
        ("""/srv/"it's my café/a b\"""", '/@skill1"/a b"'),
        (json.dumps(shlex.quote(MINE)), "\"'/@skill1'\""),
        (json.dumps(f"a\n{MINE}").replace("/", r"\/"), r'"a\n/@skill1"'),
        (f"file://{quote(MINE)}/a", "file:///@skill1/a"),
        (f"?path={quote_plus(MINE)}", "?path=/@skill1"),
        (html.escape(MINE), "/@skill1"),
        (unicodedata.normalize("NFD", MINE), "/@skill1"),
    ],
)
def test_a_path_is_hidden_however_it_is_quoted(text, hidden):
    assert places(MINE).hide(text) == hidden
