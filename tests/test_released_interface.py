"""The commands, flags, scenario keys, JSON fields and Python names that a release's user docs show stay."""

import inspect
import json
import re

import pytest
import yaml

import askgate as package
from tests.kit import ROOT
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, login
from tests.kit.suites import case_files, write_shop
from tests.kit.transcripts import answered, append, user

RELEASED = yaml.safe_load((ROOT / "tests/fixtures/released-interface.yaml").read_text())
PYTHON, FIELDS = RELEASED["python"], RELEASED["json"]
CASSETTES = sorted(ROOT.glob("examples/project-brief/cassettes/*.json"))
AS_JSON = "--output-format=json"


def missing(names, value, inside):
    """The paths of the `names` that `value` lacks. `inside` gives what a value holds, by name."""
    held, lacking = inside(value), []
    for entry in names:
        ((name, inner),) = entry.items() if isinstance(entry, dict) else [(entry, [])]
        if name not in held:
            lacking.append(name)
        elif inner:
            lacking += [f"{name}.{path}" for path in missing(inner, held[name], inside)]
    return lacking


def contents(value):
    """The fields or attributes of a value, or of a list's items."""
    if isinstance(value, list):
        return {name: inner for item in reversed(value) for name, inner in contents(item).items()}
    return value if isinstance(value, dict) else {name: getattr(value, name) for name in dir(value) if name[0] != "_"}


def assert_has(value, *shapes):
    assert [path for shape in shapes for path in missing(FIELDS[shape], value, contents)] == []


@pytest.mark.parametrize(("words", "flags"), RELEASED["flags"].items())
def test_a_command_keeps_its_flags(askgate, words, flags):
    listed = re.findall(r"(?m)^  (-\S+?)(?:, (-\S+))?\s", askgate(*words.split()[1:], "--help").stdout)
    assert set(flags) <= {flag for spellings in listed for flag in spellings}


def test_a_scenario_keeps_its_keys_and_assertions(askgate):
    schema = askgate("assertions", "--schema").json

    def keys(part):
        part = schema["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part
        others = (*part.get("anyOf", ()), part.get("items"), part.get("additionalProperties"))
        inner = {key: value for other in others if isinstance(other, dict) for key, value in keys(other).items()}
        return inner | part.get("properties", {})

    assert missing(RELEASED["scenario_keys"], schema, keys) == []


@pytest.mark.parametrize("name", ["run_skill", "run_scenario", "replay"])
def test_a_function_keeps_its_arguments(name):
    by_position, by_name = PYTHON[name]
    taken = list(inspect.signature(getattr(package, name)).parameters)
    assert taken[: len(by_position)] == by_position
    assert {*by_name, *(PYTHON["options"] if name != "replay" else ())} <= set(taken)


def test_python_keeps_its_names_and_their_attributes():
    assert [name for name in PYTHON["names"] if not hasattr(package, name)] == []
    assert missing(PYTHON["result"], package.replay(CASSETTES[0]), contents) == []
    with pytest.raises(package.UsageError) as raised:
        package.replay("no.cassette.json")
    assert isinstance(raised.value, package.AskgateError)
    assert missing(PYTHON["error"], raised.value, contents) == []


def test_the_commands_that_read_cassettes_keep_their_fields(askgate, tmp_path):
    replayed = askgate("replay", CASSETTES[0], AS_JSON)
    assert_has(replayed.json, "envelope", "replay")
    assert_has(replayed.result, "result")
    (tmp_path / "other.yaml").write_text("- transcript_contains: never said")
    assert_has(askgate("replay", CASSETTES[0], "--assert-from=other.yaml", AS_JSON, code=1).result, "failed result")
    assert_has(askgate("replay", "no.cassette.json", AS_JSON, code=2).json, "envelope", "error")
    assert_has(askgate("show", CASSETTES[0], AS_JSON).json, "show")
    assert_has(askgate("diff", *CASSETTES, AS_JSON, code=1).json, "diff")
    assert_has(askgate("report", CASSETTES[0], "--out=page.html", AS_JSON).json, "report")


def test_the_sensors_commands_keep_their_fields(askgate, tmp_path):
    for name in "ab":
        append(tmp_path / f"{name}.jsonl", user("Go."), *answered("Which format?", "PDF"), session=name, cwd=tmp_path)
    assert_has(askgate("audit", "a.jsonl", "b.jsonl", AS_JSON).json, "audit")
    askgate("init", "--host=claude")
    askgate("clarify", "open", "--change=checkout", "--question=Which region?")
    assert_has(askgate("clarify-gate", "--change=checkout", "--format=json", code=1).json, "clarify-gate")
    assert_has(askgate("decisions", "--format=json").json, "decisions")


@pytest.mark.agent
def test_the_commands_that_run_the_agent_keep_their_fields(askgate, tmp_path):
    ran = askgate("run", ROOT / "examples/order-archive/asks.scenario.yaml", "--repeat=2", AS_JSON).json
    assert_has(ran, "envelope", "run")
    assert_has(ran["results"], "result", "result with a user")
    write_shop(tmp_path, case_files("one", graders={"judge": {"type": "llm", "criteria": "CRITERION"}}))
    verdict = json.dumps({"verdicts": [{"reason": "It says so.", "met": True}]})
    with scripted_model({"turns": [DONE], "side_calls": {"CRITERION": verdict}}, tmp_path) as model:
        compared = askgate("eval", "shop", "--against=without", "--runs=1", AS_JSON, env=login(model)).json
    assert_has(compared, "envelope", "eval")
    assert_has(compared["results"], "result with a judge")
