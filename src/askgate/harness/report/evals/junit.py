"""An eval as JUnit XML: the comparison, the cases that did not load, and each run of the candidate."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from askgate.harness.report.evals import wording
from askgate.harness.report.evals.text import eval_text
from askgate.harness.report.footer import footer, problems
from askgate.harness.report.junit import JunitProblem, junit_case, write_cases
from askgate.harness.suites.conclusion import Conclusion, fault_of
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.summary import trials_by_case


def write_eval_junit(conclusion: Conclusion, path: Path) -> None:
    """Only what fails the command is a failure here, because CI systems fail a job by this file too."""
    write_cases(list(_cases(conclusion)), path)


def _cases(conclusion: Conclusion) -> Iterator[Element]:
    if conclusion.summary.comparison:
        worse = JunitProblem("failure", "worse", wording.headline(conclusion), wording.explanation(conclusion))
        fails = conclusion.fail_if_worse and conclusion.is_worse
        yield junit_case("comparison with the baseline", eval_text(conclusion), worse if fails else None)
    for error in conclusion.outcome.load_errors:
        yield junit_case(f"not loaded: {error.partition(': ')[0]}", "", JunitProblem("failure", "load", error, error))
    failing = set() if conclusion.fail_if_worse else {case.name for case in conclusion.below_threshold}
    by_case = trials_by_case(conclusion.outcome)
    for case in wording.cases_in_order(conclusion.summary):
        trials = by_case[case.name]
        for trial in trials.candidate + [trial for trial in trials.baseline if trial.score is None]:
            problem = _problem(trial, case.name in failing)
            output = footer(trial) if trial.score is None else f"score {trial.score:.2f}\n{footer(trial)}"
            yield junit_case(f"{trial.case} ({trial.variant} {trial.trial})", output, problem, trial.duration_ms)


def _problem(trial: TrialResult, case_fails: bool) -> JunitProblem | None:
    if trial.score is None:
        return JunitProblem("error", fault_of(trial).category, fault_of(trial).message, "\n".join(problems(trial)))
    if case_fails and trial.score < 1:
        reasons = [f"scored {trial.score:.2f}", *(failure.message for failure in trial.verdict.failures[:1])]
        return JunitProblem("failure", "threshold", ": ".join(reasons), "\n".join(problems(trial)))
    return None
