import ast
import subprocess
import sys
from pathlib import Path

import pytest

import askgate
from tests.kit import ROOT
from tests.kit.model import write_script
from tests.kit.runs import FORMAT, PARTS, processes_in, write_skill
from tests.kit.scenarios import write_scenario

TURNS = [{"ask": [FORMAT, PARTS]}, {"say": "{{answer:Which format?}} with {{answer:Which parts?}}"}]


@pytest.fixture
def run_skill(tmp_path):
    options = {"model_script": write_script(tmp_path, TURNS), "runs_root": tmp_path / "runs"}
    return lambda **more: askgate.run_skill(write_skill(tmp_path), "Go", **options | more)


def last_options(request):
    return {"answers": {one["question"]: one["options"][-1]["label"] for one in request["questions"]}}


@pytest.mark.agent
def test_a_function_answers_what_the_rules_leave(run_skill, tmp_path, capfd):
    (tmp_path / "costs.csv").write_text("tea")
    checks = ({"file_exists": "uploads/costs.csv"},)
    result = run_skill(
        answers={"format": "PDF"}, decider=last_options, assertions=checks, uploads=tmp_path / "costs.csv"
    )
    assert isinstance(result, askgate.RunResult)
    assert (result.passed, result.final_message) == (True, "PDF with Risks")
    assert (result.decisions[0].by, result.assertions[0].outcome) == ("external", "passed")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("decider", [None, lambda _: None, lambda _: {"answers": {"Which format?": "Word"}}])
@pytest.mark.agent
def test_a_gate_without_a_valid_answer_fails_the_run(run_skill, decider):
    result = run_skill(decider=decider)
    assert (result.passed, result.error.category) == (False, "unanswered")


@pytest.mark.agent
def test_a_decider_that_edits_its_request_changes_neither_the_call_nor_the_record(run_skill, tmp_path):
    def edit_and_allow(request):
        request["input"]["command"] = "touch edited"
        return {"behavior": "allow"}

    script = write_script(tmp_path, [{"shell": "touch asked"}, {"say": "Done."}])
    result = run_skill(model_script=script, permissions="ask", decider=edit_and_allow)
    made = [name for name in ("asked", "edited") if Path(result.out_dir, "work", name).exists()]
    assert (made, result.decisions[0].detail["input"]["command"]) == (["asked"], "touch asked")


@pytest.mark.agent
def test_a_deciders_own_exception_reaches_the_caller_and_stops_the_agent(run_skill, tmp_path):
    with pytest.raises(ZeroDivisionError):
        run_skill(decider=lambda _: 1 / 0)
    assert processes_in(tmp_path / "runs") == []


@pytest.mark.parametrize(
    "wrong",
    [{"uploads": ["gone"]}, {"decider": "first"}, {"assertions": [{"nope": 1}]}, {"answers": [{"choose": "A"}]}],
)
def test_bad_arguments_are_refused_before_the_run(run_skill, tmp_path, wrong):
    with pytest.raises(askgate.UsageError) as refusal:
        run_skill(**wrong)
    assert "Record" not in refusal.value.hint
    assert not (tmp_path / "runs").exists()


@pytest.mark.agent
def test_a_decider_outranks_the_scenarios_on_unanswered(tmp_path):
    scenario = write_scenario(tmp_path, turns=TURNS, on_unanswered="first")
    assert askgate.run_scenario(scenario).final_message == "Markdown with Summary"
    assert askgate.run_scenario(scenario, decider=last_options).final_message == "HTML with Risks"


def test_a_cassette_replays():
    result = askgate.replay(ROOT / "examples/project-brief/cassettes/web-service.cassette.json", strict=True)
    assert (result.passed, result.model) == (True, "recorded")


def test_type_checkers_see_exactly_the_public_names():
    stub = ast.parse(Path(askgate.__file__).with_suffix(".pyi").read_text())
    assert sorted(node.asname for node in ast.walk(stub) if isinstance(node, ast.alias)) == askgate.__all__
    assert all(getattr(askgate, name) for name in askgate.__all__)
    assert not hasattr(askgate, "load_scenario")


def test_importing_the_package_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import askgate; print(*set(sys.modules) - before)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "askgate\n"


class FalsyDecider(list):
    def __call__(self, request):
        return last_options(request)


@pytest.mark.agent
def test_a_falsy_decider_is_used_and_a_result_is_true_only_if_it_passed(run_skill):
    passed = run_skill(decider=FalsyDecider())
    assert passed and passed.final_message == "HTML with Risks"
    assert not run_skill(decider=FalsyDecider(), assertions=[{"transcript_contains": "PDF"}])
