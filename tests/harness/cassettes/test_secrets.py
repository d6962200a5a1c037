import base64
import re
import shlex
from pathlib import Path

import pytest
import yaml

from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.server import serve
from askgate.support.redaction import MARKER
from tests.kit.projects import write_project
from tests.kit.repositories import write_files
from tests.kit.runs import DONE, call

pytestmark = pytest.mark.agent

TOKEN = "ghp_" + "MadeUp0" * 5
SHOP = {"project": "shop", "setup": ["mv made .env"]}  # A project's own `.env` is not copied.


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


class Refusing:
    def respond(self, request):
        self.body = request.body
        return anthropic.error_response(400, "no verdict")


def files_with(word, *paths):
    files = (file for path in paths for file in ([path] if path.is_file() else path.glob("*")) if file.is_file())
    return [file.name for file in files if word in file.read_text()]


def test_a_rerun_gets_back_the_secrets_that_its_tools_show(askgate, replay, tmp_path):
    """The folder's name needs quotes, and the agent changes a line that has a password."""
    project = tmp_path / "it's mine"
    write_files(project / "shop", {"db.py": 'password = "Zq81MadeUp"\n', "made": "LICENCE=MadeUp-8-licence\n"})
    forms = "curl -u ann:MadeUp1a x.example\nann:MadeUp2b@tcp(db)/x\nDB_PASSWORD=MadeUpc\nCookie: sid=MadeUp4d5e"
    db = "{{workspace}}/db.py"
    turns = [
        call("Read", file_path=db),
        call("Edit", file_path=db, old_string='"Zq81MadeUp"', new_string="from_vault()"),
        {"shell": f"echo {shlex.quote(forms)}; echo {shlex.quote(str(project / 'a'))}; echo $API_TOKEN"},
        {"shell": "grep -q MadeUp-8-licence .env"},
        {"say": "It was Zq81MadeUp."},
    ]
    checks = [{"artifact_text": {"artifact": "db.py", "contains": "password = from_vault()"}}]
    scenario = write_project(project, turns, prompt="Go.", session=SHOP, **{"assert": checks})
    done = askgate("record", scenario, "--env", "API_TOKEN=MadeUpToken", "--output-format", "json")
    assert "MadeUp" not in done.stdout
    cassette = (project / "cassettes/report.cassette.json").read_text()
    assert "MadeUp" not in cassette
    assert "mine" not in cassette
    assert "echo '/@project/a'" in cassette
    assert replay(project, "--rerun", "--strict").result["warnings"] == []


def test_nothing_to_share_holds_a_secret_even_once_its_variable_is_unset(askgate, project, tmp_path):
    passed = "MadeUp 'a\"&/b"
    write_files(project / "shop", {"made": "HOST=shop.example\nSTRIPE=MadeUp-in-a-file\n"})
    ask = {"question": "What is the database password?", "header": "Login", "options": ["None", "Later"]}
    turns = [
        {"ask": ask},
        {"shell": 'echo "$SHOP_NAME $API_TOKEN" | tee a.txt; cut -d= -f2 .env | tee b.txt; touch "$API_TOKEN.txt"'},
        {"shell": 'echo "x$SHOP_NAME" | base64 | tee c.txt; echo \'"password": "MadeUp9z"\' | tee d.txt'},
        {"say": f"Used {passed}, MadeUpToken, MadeUp9z and MadeUpAnswer at shop.example."},
    ]
    checks = [{"transcript_not_contains": "MadeUpToken"}, {"semantic_matches": {"rubric": "It names the host."}}]
    session = SHOP | {"pass_env": ["SHOP_NAME"]}
    keys = {"prompt": "Go.", "session": session, "answers": [{"when_question": "password", "answer": "MadeUpAnswer"}]}
    scenario, out = write_project(project, turns, **keys, **{"assert": checks}), tmp_path / "out"
    reports = ["--html", out / "a.html", "--markdown", out / "a.md", "--junit", out / "a.xml"]
    judge = Refusing()
    with serve(judge) as url:
        flags = ["--env", "API_TOKEN=MadeUpToken", "--judge-url", url, "--judge-model", "any", *reports]
        done = askgate("run", scenario, *flags, "--output-format", "json", env={"SHOP_NAME": passed}, code=None)
    assert done.result["assertions"][0]["outcome"] == "failed"
    run = tmp_path / done.result["outDir"]
    askgate("report", run, "--out", out / "later.html")
    askgate("scaffold", run, "--out", out / "one.scenario.yaml")
    (out / "run.json").write_text(done.stdout)
    (out / "show.json").write_text(askgate("show", run, "--output-format", "json").stdout)
    (out / "judge.json").write_bytes(judge.body)

    in_base64 = base64.b64encode(f"x{passed}".encode()).decode()[2:14]
    assert files_with("MadeUp", out) + files_with(in_base64, out) == []
    assert {"a.html", "later.html", "judge.json", "run.json"} <= {*files_with("shop.example", out)}
    assert files_with("MadeUpToken", run) + files_with("MadeUp-in", run) + files_with("MadeUpAnswer", run) == []
    assert yaml.safe_load((out / "one.scenario.yaml").read_text())["session"]["pass_env"] == ["SHOP_NAME", "API_TOKEN"]

    (run / "agent/redacted-files.json").unlink()  # As after a kill.
    askgate("report", run, "--out", out / "later.html")
    assert files_with("may hold a value", out) == ["later.html"]
    assert files_with("MadeUp ", out) == []


def test_a_password_in_a_sentence_is_in_no_cassette_scaffold_or_log(askgate, record, replay):
    turns = [{"say": "What is the staging password?"}, {"say": "I logged in with madeupword."}]
    cassette = record(turns, answers=[{"when_question": "staging", "answer": "It's madeupword"}])
    shared = [cassette.read_text(), askgate("scaffold").stdout, askgate("show", "--output-format=json").stdout]
    assert all("staging password" in text and "madeupword" not in text for text in shared)
    assert replay(cassette, "--strict").json["ok"]


def test_a_rerun_puts_back_a_password_that_the_scenario_answers_with(record, replay):
    turns = [{"say": "What is the staging password?"}, {"shell": "echo {{last_user}} > outputs/kept"}, DONE]
    cassette = record(turns, answers=[{"when_question": "password", "answer": "madeup1234"}])
    assert "madeup1234" not in cassette.read_text()
    assert Path(replay(cassette, "--rerun").result["outDir"], "work/outputs/kept").read_text() == "madeup1234\n"
