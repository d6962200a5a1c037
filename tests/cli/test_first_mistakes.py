"""What a newcomer gets wrong, and the next step that askgate names."""

import os
import shlex
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from askgate.harness.endpoints.server import json_response, serve
from tests.kit.model import scripted_model, write_script
from tests.kit.runs import DONE, login
from tests.kit.scenarios import write_scenario
from tests.kit.suites import SKILL, case_files, evaluate, write_files, write_shop


def git(folder, *arguments):
    author = ("-c", "user.name=a", "-c", "user.email=a@example.invalid")
    subprocess.run(["git", *author, *arguments], cwd=folder, check=True, capture_output=True)


def commit_all(folder):
    git(folder, "init", "--initial-branch=master")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("help", "Run `askgate --help`"),
        ("scaffold", "Make one with `askgate skill"),
        ("eval lower", "To make a first case"),
        ("run shop", "Its evals/ folder is for `askgate eval`"),
        ("run a.cassette.json", "is a cassette, not a scenario\n  It is for `askgate replay`"),
        ("record suite/evals.json", "is an eval suite, not a scenario"),
        ("run shop/evals/a/prompt.md", "is an eval case, not a scenario"),
        ("run shop/skills/report/SKILL.md", "is a skill, not a scenario"),
        ("run model.yaml", "is a model script, not a scenario"),
        ("run both.yaml", "unknown key 'turns'"),
        ("skill shop", "say what the agent should do"),
        ("skill lower Go", "Rename skill.md to SKILL.md"),
        ("skill shop/skills Go", "shop/skills/report\n"),
        ("replay cassettes", "✗ failed: cassettes\n"),
    ],
)
def test_an_error_names_the_next_step(askgate, arguments, expected):
    write_shop(askgate.cwd, case_files("a"))
    files = {"a.cassette.json": {"version": 9}, "suite/evals.json": {"evals": []}, "lower/skill.md": SKILL}
    write_files(askgate.cwd, files | {"model.yaml": {"turns": []}, "both.yaml": {"prompt": "Go", "turns": []}})
    assert expected in askgate(*arguments.split(), code=2).stderr


def test_a_baseline_that_git_lacks(askgate):
    shop = write_shop(askgate.cwd, case_files("a"))

    def refusal():
        return askgate("eval", "shop", "--against", "git:main", code=2).stderr

    assert "Commit it to a git repository" in refusal()
    git(shop, "init")
    assert "has no commit yet" in refusal()
    git(shop, "checkout", "-b", "master")
    commit_all(shop)
    assert "has no branch, tag or commit 'main'\n  It has git:HEAD, git:master." in refusal()


def test_a_baseline_with_the_same_files_is_named_before_anything_is_spent(askgate):
    shop = write_shop(askgate.cwd, case_files("a") | {"data/rates.txt": "1"})
    commit_all(shop)

    def is_noted():
        return "has the same files" in evaluate(askgate, "shop", "--against", "git:HEAD", "--dry-run").stderr

    assert is_noted()
    (shop / "data/rates.txt").write_text("2")
    assert not is_noted()


@pytest.mark.parametrize(
    ("grader", "flags", "is_noted"),
    [
        ({"type": "llm", "criteria": "It is polite."}, [], True),
        ({"type": "llm", "criteria": "It is polite."}, ["--judge-url", "http://127.0.0.1:1/v1"], False),
        ({"type": "regex", "pattern": "Done"}, [], False),
    ],
)
def test_a_model_script_does_not_make_the_judge_free(askgate, grader, flags, is_noted):
    write_shop(askgate.cwd, case_files("a", graders={"one": grader}))
    done = evaluate(askgate, "shop", "--model-script", write_script(askgate.cwd, [DONE]), "--dry-run", *flags)
    assert ("does not play the judge" in done.stderr) == is_noted


def test_a_project_is_no_path_for_audit(askgate):
    assert "A PATH names transcripts" in askgate("audit", ".").stderr


@pytest.mark.agent
def test_an_eval_without_a_login_stops_at_once(askgate):
    write_shop(askgate.cwd, case_files("a") | case_files("b"))
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        flags = ("--against", "without", "--junit", "j.xml", "--html", "r.html", "--markdown", "r.md")
        done = evaluate(askgate, "shop", *flags, env=login(model) | {"ANTHROPIC_API_KEY": ""}, code=2)
    assert len(done.json["results"]) == 1
    assert "claude auth login" in done.stderr


@pytest.mark.agent
def test_a_draft_without_a_login_names_a_command_that_exists(askgate):
    write_shop(askgate.cwd, {})
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        env = login(model) | {"ANTHROPIC_API_KEY": "", "PATH": os.defpath}
        said = askgate("draft", "shop", env=env, code=2).stderr
    program, *arguments = shlex.split(said.split("`")[1])
    assert shutil.which(program, path=os.defpath) and arguments == ["auth", "login"]


@pytest.mark.agent
def test_repeated_runs_without_a_login_stop_at_once(askgate):
    flags = (write_scenario(askgate.cwd, "real", None), "--repeat", 3, "--output-format", "json")
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        done = askgate("run", *flags, env=login(model) | {"ANTHROPIC_API_KEY": ""}, code=1)
    assert done.json["passRates"] == [{"name": "real", "runs": 0, "passed": 0, "ok": False, "errors": 3}]
    assert len(done.json["results"]) == 1 and "stopped before 2 more runs" in done.stderr


@pytest.mark.agent
def test_a_wrong_key_fails_the_run_without_minutes_of_retries(askgate):
    refusal = json_response({"type": "error", "error": {"type": "authentication_error", "message": "bad key"}}, 401)
    requests = []
    with serve(SimpleNamespace(respond=lambda request: requests.append(request) or refusal)) as url:
        env = login(SimpleNamespace(url=url))
        done = askgate("skill", write_shop(askgate.cwd), "Go.", "--output-format", "json", env=env, code=1)
    assert [failure["code"] for failure in done.result["verdict"]["failures"]] == ["agent"]
    assert any("no valid login" in warning for warning in done.result["warnings"])
    assert len(requests) <= 6
