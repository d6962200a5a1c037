"""What `askgate eval` decides before anything runs."""

import shutil

import pytest
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases.importers.location import Trust
from askgate.harness.suites.digests import trial_digest
from askgate.harness.suites.planning import EvalOptions, plan_eval
from askgate.harness.suites.results import CheckResult
from askgate.harness.suites.saved import saved_baseline
from askgate.harness.suites.trial_log import TrialLog
from tests.kit import ROOT
from tests.kit.evals import outcome_of, save
from tests.kit.model import write_script
from tests.kit.runs import DONE
from tests.kit.suites import SKILL, case_files, evaluate, write_files, write_shop

SUITE = case_files("a", tags=["x"], runs=2) | case_files("b", tags=["y"]) | case_files("ab")


def plan(tmp_path, **options):
    return plan_eval(EvalOptions(paths=[tmp_path / "shop"], runs_root=tmp_path / "runs", **options))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "a ab b a ab b ab b"),
        ({"runs": 1, "against": "without"}, "a a ab ab b b"),
        ({"runs": 1, "case_globs": ["a*"]}, "a ab"),
        ({"runs": 1, "tags": ["y", "z"]}, "b"),
        ({"runs": 2, "shard": "1/2"}, "a b a b"),
    ],
)
def test_trials_are_selected_and_interleaved(tmp_path, options, expected):
    write_shop(tmp_path, SUITE)
    assert " ".join(trial.case.name for trial in plan(tmp_path, **options).trials()) == expected


def test_a_model_script_needs_one_run_and_other_agents_have_no_limit_on_turns(tmp_path):
    write_shop(tmp_path, SUITE)
    rows = plan(tmp_path, given={"model_script": str(write_script(tmp_path, [DONE]))}, agents=["codex"]).rows
    assert [(row.runs, case.scenario.spec.max_turns) for row in rows for case in row.to_run.values()] == [
        (2, None),
        (1, None),
        (1, None),
    ]


def test_a_dry_run_lists_the_cases_and_starts_nothing(askgate):
    write_shop(askgate.cwd, SUITE)
    finished = evaluate(askgate, "shop", "--against", "without", "--dry-run")
    assert finished.json["summary"]["cases"] == [{"name": "a"}, {"name": "ab"}, {"name": "b"}]
    assert "3 cases, 16 runs" in finished.stderr
    assert not (askgate.cwd / "runs").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["shop/skills"], "there is no case in shop/skills"),
        (["shop", "--case", "z"], "no case matches"),
        (["shop", "--against", "main"], "is no kind of baseline"),
        (["shop", "--against", "git:main"], "cannot read main in"),
        (["shop", "--against", "shop/evals"], "holds no copy of"),
        (["shop", "--against", "shop/.claude-plugin/plugin.json"], "is not the result of an eval"),
        (["shop", "--fail-if", "worse"], "needs a baseline"),
        (["shop", "--judge-url", "here"], "is no URL"),
        (["shop", "--decider-dir", "D", "-j", "2"], "does not go with --jobs"),
    ],
)
def test_refusals(askgate, arguments, expected):
    write_shop(askgate.cwd, SUITE)
    assert expected in evaluate(askgate, *arguments, code=2).json["error"]["message"]


def test_a_trigger_set_without_its_skill_cannot_pass(askgate):
    write_files(askgate.cwd, {"evals/triggers.json": [{"query": "Hello", "should_trigger": False}]})
    assert "no skill was found" in evaluate(askgate, "--runs", 1, code=2).result["error"]["message"]


@pytest.mark.parametrize(
    ("changed", "is_resumed"),
    [
        *((name, True) for name in ("result.json", "summary.md", "evals/b/prompt.md")),
        *((name, False) for name in ("rules.md", "references/deep/rates.csv", "hooks/run.sh", "evals/a/prompt.md")),
        *((name, False) for name in ("evals/a/data/x", "evals/a/a b.sh", "evals/mocks/db/get.md")),
        *((name, False) for name in ("bin/total", "lib/rates/vat.py", "data/rates.csv", "notes.txt")),
    ],
)
def test_a_trial_is_resumed_only_while_its_skill_and_inputs_are_the_same(tmp_path, changed, is_resumed):
    def digest():
        options = EvalOptions(paths=[skill], runs_root=tmp_path / "runs", trust=Trust(scaffold=True))
        return trial_digest(plan_eval(options).trials()[0].case, {})

    context = {"scaffold_script": "a b.sh", "add_dirs": ["data"]}
    files = {
        "SKILL.md": f"{SKILL}See rules.md.",
        "evals/a/data/x": "",
        "evals/a/a b.sh": "",
        "evals/mocks/db/get.md": "",
    }
    files["evals/a/case.yaml"] = {"schema_version": "1.1", "name": "a", "context": context}
    skill = write_files(tmp_path / "report", files | case_files("a") | case_files("b"))
    before = digest()
    reports = {"result.json": {"tool": "askgate"}, "summary.md": "<!-- askgate report eval -->"}
    write_files(skill, {changed: reports.get(changed, "Changed.")})
    assert (digest() == before) == is_resumed


@pytest.mark.parametrize(("changed", "is_resumed"), [("src/app.py", False), ("build/app", True), ("runs/log", True)])
def test_a_trial_is_resumed_only_while_its_project_is_the_same(tmp_path, changed, is_resumed):
    def digest():
        options = EvalOptions(paths=[tmp_path / "shop"], runs_root=tmp_path / "app/runs")
        return trial_digest(plan_eval(options).trials()[0].case, {})

    scenario = {"prompt": "Go.", "session": {"project": "../app"}, "assert": [{"file_exists": "a"}]}
    write_files(tmp_path, {"shop/a.scenario.yaml": scenario, "app/src/app.py": "", "app/.gitignore": "build/"})
    before = digest()
    write_files(tmp_path / "app", {changed: "Changed."})
    assert (digest() == before) == is_resumed


def test_a_saved_check_without_evidence_is_an_error_and_does_not_lower_the_baseline(tmp_path):
    outcome = outcome_of({"one": ([1], [])})
    outcome.results[0].checks.append(CheckResult("loads", "not checked", "the run was cut short", scored=False))
    (trial,) = saved_baseline(save(tmp_path / "result.json", outcome))["one"]
    assert (trial.score, trial.is_error, trial.error.message) == (None, True, "loads: the run was cut short")


def test_a_saved_trial_that_failed_beside_its_checks_still_scores_0(tmp_path):
    outcome = outcome_of({"one": ([0], [])})
    outcome.results[0].checks.append(CheckResult("loads", "passed", "loaded", scored=False))
    outcome.results[0].fail("too large", "the cassette is too large")
    assert saved_baseline(save(tmp_path / "result.json", outcome))["one"][0].score == 0


def test_a_stored_log_opens_and_goes_on_after_a_line_that_was_cut_short(tmp_path):
    log = TrialLog(tmp_path / "log.jsonl")
    shutil.copy(ROOT / "tests/fixtures/formats/eval-trials-1.jsonl", log.path)
    (result,) = (entry.result for entry in log.entries())
    assert (result.case, result.score, result.checks[0].name) == ("one", 0.75, "a")
    with log.path.open("a") as file:
        file.write('\n{"version":1,"dig')
    write_shop(tmp_path, SUITE)
    log.add(plan(tmp_path).trials()[0], replace(result, trial=2))
    assert [entry.result.trial for entry in log.entries()] == [1, 2]
    log.path.write_text('{"version":2}')
    with pytest.raises(UsageError, match="a later askgate"):
        list(log.entries())


def test_a_stored_result_opens_as_a_baseline_and_in_compare(askgate):
    stored = shutil.copy(ROOT / "tests/fixtures/formats/eval-result-1.json", askgate.cwd / "result.json")
    (trial,) = saved_baseline(stored)["one"]
    assert (trial.variant, trial.score, [check.scored for check in trial.checks]) == ("baseline", 1, [True] * 3)
    comparison = askgate("compare", stored, "--output-format", "json").json["summary"]["comparison"]
    assert (comparison["difference"], comparison["verdict"]) == (0.5, "unclear")
    stored.write_text(stored.read_text().replace('"version":1', '"version":2'))
    assert "a later askgate" in askgate("compare", stored, code=2).stderr
