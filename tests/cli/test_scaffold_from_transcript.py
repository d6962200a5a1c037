import json
from pathlib import Path

import pytest
import yaml

from tests.cli.opencode_store import write_store
from tests.kit.model import write_script
from tests.kit.transcripts import answered, append, command, dismissed, says, user

KEY = "sk-ant-api03-" + "a1B2" * 24


def test_it_keeps_what_the_user_typed_and_chose_without_secrets(askgate, tmp_path):
    lines = [
        user("<command-name>/model</command-name>"),
        command("report", f"from /srv/shop/costs.csv with {KEY}"),
        user("The skill's body.", isMeta=True),
        *answered(
            "Which parts?", "Costs, by month, Staff", labels=("Costs", "Costs, by month", "Staff"), multi_select=True
        ),
        *answered("Which format for Acme?", "EPUB"),
        *answered("Again?", "Yes", labels=("Yes", "No")),
        *answered("Again?", "No", labels=("Yes", "No")),
        *dismissed("Which tone?"),
        user("[Request interrupted by user for tool use]"),
        user(f"Save it in {Path.home()}/out"),
        says("Which name do you want?"),
        user("q3"),
    ]
    append(tmp_path / "s1.jsonl", *lines)
    done = askgate("scaffold", "--from-transcript=s1.jsonl", "--redact=Acme", "--out=r.scenario.yaml")
    written = (tmp_path / "r.scenario.yaml").read_text()
    scenario = yaml.safe_load(written)

    assert scenario["prompt"].startswith("/report from ./costs.csv with redacted-")
    assert scenario["follow_ups"] == ["Save it in ~/out"]
    assert [{key: value for key, value in rule.items() if key != "pin"} for rule in scenario["answers"]] == [
        {"choose": ["Costs, by month", "Staff"]},
        {"answer": "EPUB"},
        {"nth": 1, "choose": "Yes"},
        {"nth": 2, "choose": "No"},
        {"answer": "q3"},
    ]
    assert "Acme" not in written
    assert "used the skill report" in done.stderr
    assert "got no answer: Which tone?" in done.stderr
    assert "0 errors" in askgate("lint", "r.scenario.yaml").stderr


def test_a_file_without_a_conversation_is_refused(askgate, tmp_path):
    (tmp_path / "notes.txt").write_text("Nothing.\n")
    assert "no message that a person typed" in askgate("scaffold", "--from-transcript=notes.txt", code=2).stderr
    assert "does not exist" in askgate("scaffold", "--from-transcript=gone", code=2).stderr


def test_one_conversation_is_chosen_from_a_store(askgate, tmp_path):
    write_store(tmp_path / "opencode.db", "one", "two")
    assert "has 2 conversations" in askgate("scaffold", "--from-transcript=opencode.db", code=2).stderr
    scenario = yaml.safe_load(askgate("scaffold", "--from-transcript=opencode.db", "--conversation=two").stdout)
    assert (scenario["prompt"], scenario["agent"]) == ("two", "opencode")


@pytest.mark.agent
def test_the_scenario_repeats_the_conversation_on_the_real_agent(askgate, tmp_path):
    lines = [user("Go."), *answered("Which format?", "HTML"), says("Which name do you want?"), user("q3")]
    append(tmp_path / "s1.jsonl", *lines, says("Done."), user("Now print it."))
    turns = [
        {"ask": {"question": "Which format would you like?", "header": "Q", "options": ["PDF", "HTML"]}},
        {"say": "Which name do you want?"},
        {"shell": "echo {{last_user}} {{answer:Which format would you like?}} > outputs/log"},
        {"say": "Done."},
        {"shell": "echo {{last_user}} >> outputs/log"},
        {"say": "Printed."},
    ]
    scenario = askgate("scaffold", "--from-transcript=s1.jsonl", "--output-format=json").json["scenario"]
    scenario["model_script"] = write_script(tmp_path, turns).name
    (tmp_path / "r.scenario.yaml").write_text(json.dumps(scenario))
    result = askgate("run", "r.scenario.yaml", "--output-format=json").result
    assert Path(result["outDir"], "work/outputs/log").read_text() == "q3 HTML\nNow print it.\n"


def test_a_password_that_was_an_answer_is_in_no_scenario_and_no_audit(askgate, tmp_path):
    lines = [
        user("Connect with DB_TOKEN=MadeUp1x."),
        *answered("What is the database password?", "madeupword"),
        says("And the admin's passphrase?"),
        user("madeupphrase"),
        says("I assumed that madeupword also works on staging."),
    ]
    append(tmp_path / "s1.jsonl", *lines)
    outputs = [
        askgate("scaffold", "--from-transcript=s1.jsonl").stdout,
        askgate("audit", "s1.jsonl", "--html", "a.html", "--output-format", "json").stdout,
        (tmp_path / "a.html").read_text(),
    ]
    assert all("database password" in output and "madeup" not in output.lower() for output in outputs)


def test_an_interview_in_prose_becomes_a_user_and_consent_stays_a_pin(askgate, tmp_path):
    asked = {"Which database do you run?": "Postgres", "How long are orders kept?": "Keep them for seven years."}
    asked["May I drop the old table?"] = "Yes"
    lines = [line for question, reply in asked.items() for line in (says(question), user(reply))]
    append(file := tmp_path / "talk.jsonl", user("Set up the order archive."), *lines, says("Done."))
    scenario = yaml.safe_load(askgate("scaffold", "--from-transcript", file).stdout)
    assert [fact["fact"] for fact in scenario["user"]["knows"].values()] == [
        "Which database do you run? Postgres",
        "Keep them for seven years.",
    ]
    assert scenario["answers"] == [{"pin": {"question": "May I drop the old table?"}, "answer": "Yes"}]
