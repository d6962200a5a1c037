import re

import pytest

from askgate.support.redaction import MARKER
from tests.kit.projects import write_project
from tests.kit.runs import DONE, call

pytestmark = pytest.mark.agent

TOKEN = "ghp_" + "MadeUp0" * 5


def test_no_secret_that_a_tool_shows_reaches_the_cassette(record, project):
    project.mkdir()
    (project / ".askgate-redact").write_text("^SECRET.*$\nab+MadeUp1\n")
    key = "MadeUp2-first-line\nMadeUp3-second-line"
    script = rf"""
        printf 'first\nSECRET=MadeUp4\n{key}\n' > outputs/notes.txt
        echo {"MadeUp7" * 10}  # A line from the middle of a private key.
        printf '\033[31m{TOKEN}\033[0m redis://:MadeUp5@cache postgres://app:a@MadeUp6/x@db ab+MadeUp1\n'
    """
    turns = [{"shell": "sh {{skill_dir}}/total.sh"}, call("Read", file_path="{{workspace}}/outputs/notes.txt"), DONE]
    text = record(turns, script=script, env={"SIGNING_KEY": key}).read_text()
    assert "MadeUp" not in text
    assert re.search(rf"2\\t{MARKER}", text)


def test_a_command_with_a_token_reruns_and_record_says_that_it_changed(askgate, project, replay):
    turns = [{"shell": f"echo {TOKEN} > outputs/token.txt"}, {"shell": "echo other"}, DONE]
    checks = [{"artifact_text": {"artifact": "outputs/token.txt", "contains": TOKEN}}]
    done = askgate("record", write_project(project, turns, **{"assert": checks}), "--output-format", "json")
    (warning,) = done.result["warnings"]
    assert re.search(f"redaction changed a command.*echo {MARKER}", warning)
    assert replay(project, "--rerun").result["warnings"] == []


def test_a_cassette_with_the_older_marker_replays_and_reruns(record, replay):
    turns = [{"shell": "sh {{skill_dir}}/total.sh"}, DONE]
    cassette = record(turns, script=f"echo {TOKEN}", **{"assert": [{"tool_result_contains": TOKEN}]})
    cassette.write_text(re.sub(MARKER, r"<\g<0>>", cassette.read_text()))
    assert replay(cassette).json["ok"]
    assert replay(cassette, "--rerun").result["warnings"] == []
