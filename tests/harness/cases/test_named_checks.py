import pytest

from askgate.harness.cases.loading import write_scenario
from tests.kit import scenarios
from tests.kit.suites import case_files, evaluate, load_error, loaded, write_files, write_shop


def test_an_imported_case_is_written_to_a_file_that_loads_as_the_same_case(tmp_path):
    graders = {
        "done": {"type": "regex", "pattern": "Done", "weight": 3},
        "loads": {"type": "tool_used", "tool": "Skill"},
    }
    sentences = [{"id": 1, "prompt": "Add them.", "expectations": ["Is short."], "should_trigger": True}]
    files = case_files("one", graders=graders, tags=["smoke"], runs=2) | {"skills/report/evals/evals.json": sentences}
    cases = loaded(write_shop(tmp_path, files))
    assert [(check.weight, check.arm) for check in cases[0].checks] == [(3, None), (1, "with-only")]
    for case in cases:
        write_scenario(case.scenario, tmp_path / "written.scenario.yaml")
        (again,) = loaded(tmp_path / "written.scenario.yaml")
        assert (again.name, again.subjects, again.scenario.checks) == (case.name, case.subjects, case.scenario.checks)
        assert (again.scenario.tags, again.scenario.runs) == (case.scenario.tags, case.scenario.runs)


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ({"name": "two", "result": "success", "file_exists": "a"}, "exactly one assertion"),
        ({"weight": 2}, "exactly one assertion"),
        ({"weight": 0, "result": "success"}, "a.scenario.yaml:"),
        ({"arm": "left", "result": "success"}, "with-only"),
    ],
)
def test_a_name_or_weight_that_means_nothing_is_refused(tmp_path, item, words):
    assert words in load_error(write_files(tmp_path, {"a.scenario.yaml": {"prompt": "Go.", "assert": [item]}}))


@pytest.mark.agent
def test_run_and_eval_give_a_scenario_the_same_score_and_names(askgate):
    checks = [{"name": "finishes", "weight": 3, "result": "success"}, {"file_exists": "outputs/report.md"}]
    path = scenarios.write_scenario(askgate.cwd, checks=checks)
    for result in (
        askgate("run", path, "--output-format", "json", code=1).result,
        evaluate(askgate, path, code=1).result,
    ):
        assert result["score"] == 0.75
        assert [check["assertion"] for check in result["assertions"]] == ["finishes", "file_exists: outputs/report.md"]
