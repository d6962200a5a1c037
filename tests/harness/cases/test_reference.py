import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from askgate.harness.cases.layout import json_schema
from askgate.harness.cases.loading import load_assertions
from askgate.harness.checks import KINDS
from scripts.generate_reference import assertion_examples, options_table
from tests.kit import ROOT

REGENERATE = "Run: python scripts/generate_reference.py"


@pytest.fixture(scope="module")
def validator():
    Draft202012Validator.check_schema(schema := json.loads(json_schema()))
    return Draft202012Validator(schema)


def test_the_reference_and_the_schema_are_current():
    assert (ROOT / "docs/assertions.md").read_text("utf-8").endswith(assertion_examples()), REGENERATE
    assert options_table() in (ROOT / "docs/runs.md").read_text("utf-8"), REGENERATE
    assert (ROOT / "src/askgate/harness/cases/scenario.schema.json").read_text("utf-8") == json_schema(), REGENERATE


def test_every_example_in_the_reference_loads_and_fits_the_schema(tmp_path, validator):
    text = "prompt: Go\nassert:\n" + "".join(f"  - {key}: {kind.example}\n" for key, kind in KINDS.items())
    (tmp_path / "all.yaml").write_text(text)
    assert [assertion.key for assertion in load_assertions(tmp_path / "all.yaml")[0]] == list(KINDS)
    validator.validate(yaml.safe_load(text))


def test_the_schema_accepts_real_scenarios(validator):
    for path in (*ROOT.glob("examples/*/*.scenario.yaml"), ROOT / "tests/fixtures/formats/scenario-1.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    validator.validate({"prompt": "Go", "fidelity": "container", "answers": [{"when_question": "v", "choose": 1.10}]})


@pytest.mark.parametrize(
    "wrong",
    [{"asserts": []}, {"assert": [{"file_exist": "a"}]}, {"assert": [{"max_turns": "few"}]}, {"session": {"x": 1}}],
)
def test_the_schema_catches_mistakes(validator, wrong):
    assert not validator.is_valid({"prompt": "Go"} | wrong)


def test_the_command_lists_and_filters_the_keys(askgate):
    listed = askgate("assertions", "--output-format=json").json["assertions"]
    assert [entry["key"] for entry in listed] == list(KINDS)
    tasks = askgate("assertions", "tasks").stdout
    assert "- task_count_min: 3" in tasks and "file_exists" not in tasks
    assert "'file_exists'" in askgate("assertions", "fil_exist", code=2).stderr
    assert askgate("assertions", "--schema").stdout == json_schema()
