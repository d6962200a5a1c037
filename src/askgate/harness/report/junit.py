"""Results as JUnit XML, which CI systems show."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from askgate.harness.report import evals
from askgate.harness.report.output import write_output
from askgate.harness.report.terminal import footer, problems
from askgate.harness.runs.result import RunResult
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.summary import Evaluation, trials_by_case
from askgate.support.redaction import for_sharing
from askgate.support.text import one_line, printable


class _Problem(NamedTuple):
    tag: Literal["failure", "error"]
    kind: str
    message: str
    details: str


def write_junit(subject: Evaluation | Sequence[RunResult], path: Path) -> None:
    cases = list(_eval_cases(subject) if isinstance(subject, Evaluation) else _run_cases(subject))
    totals = {"name": "askgate", "tests": str(len(cases))}
    totals |= {f"{tag}s": str(sum(case.find(tag) is not None for case in cases)) for tag in ("failure", "error")}
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals, skipped="0").extend(cases)
    indent(root)
    write_output(path, tostring(root, "utf-8", xml_declaration=True) + b"\n", "Give --junit another path.")


def _case(name: str, output: str, problem: _Problem | None, duration_ms: int | None = None) -> Element:
    case = Element("testcase", classname="askgate", name=_legal(name))
    if duration_ms is not None:
        case.set("time", f"{duration_ms / 1000:.3f}")
    if problem:
        message = one_line(_legal(problem.message), 500)
        SubElement(case, problem.tag, type=problem.kind, message=message).text = _legal(problem.details)
    SubElement(case, "system-out").text = _legal(output)
    return case


def _run_cases(results: Sequence[RunResult]) -> Iterator[Element]:
    seen: Counter[str] = Counter()
    for result in results:
        seen[result.name] += 1  # CI systems merge the cases of one name.
        name, problem = result.name + (f" #{seen[result.name]}" if seen[result.name] > 1 else ""), None
        if not result.passed:
            first, details = result.verdict.failures[0], "\n".join(problems(result))
            problem = _Problem("error" if result.outcome == "error" else "failure", first.code, first.message, details)
        yield _case(name, footer(result), problem, result.duration_ms)


def _eval_cases(evaluation: Evaluation) -> Iterator[Element]:
    """An eval's test cases. Only what fails the command fails here, since CI systems fail a job by this file too."""
    summary, text = evaluation.summary, evals.eval_text(evaluation)
    for figures in (figures for figures in summary.variants if figures.comparison):
        name, message = f"comparison of {figures.name} with {figures.against}", evals.verdict(figures.comparison)
        if summary.comparison:
            name, message = "comparison with the baseline", evals.headline(evaluation)
        fails = evaluation.fail_if_worse and figures.name in evaluation.worse
        yield _case(name, text, _Problem("failure", "worse", message, evals.explanation(evaluation)) if fails else None)
    for fall in evaluation.confirmed_falls if evaluation.fail_if_worse else ():
        message = evals.fall_text(fall, is_single=False)
        yield _case(f"fall of {fall.case} in {fall.variant}", "", _Problem("failure", "worse", message, message))
    if fault := evaluation.too_few_runs:
        yield _case("enough runs to fail", "", _Problem("error", fault.category, fault.message, fault.hint or ""))
    for error in evaluation.load_errors:
        yield _case(f"not loaded: {error.partition(': ')[0]}", "", _Problem("failure", "load", error, error))
    by_case = trials_by_case(evaluation.outcome)
    for case in evals.cases_in_order(summary):
        for figures in case.variants:
            fails = not evaluation.fail_if_worse and evaluation.is_below_threshold(figures.score)
            for trial in by_case[case.name][figures.name]:
                if trial.score is None or not figures.is_baseline:
                    yield _trial_case(trial, case_fails=fails)


def _trial_case(trial: TrialResult, *, case_fails: bool) -> Element:
    problem, details = None, "\n".join(problems(trial))
    if trial.score is None:
        problem = _Problem("error", trial.fault.category, trial.fault.message, details)
    elif case_fails and trial.score < 1:
        reasons = [f"scored {trial.score:.2f}", *(failure.message for failure in trial.verdict.failures[:1])]
        problem = _Problem("failure", "threshold", ": ".join(reasons), details)
    output = footer(trial) if trial.score is None else f"score {trial.score:.2f}\n{footer(trial)}"
    return _case(f"{trial.case} ({trial.variant} {trial.trial})", output, problem, trial.duration_ms)


def _legal(text: str) -> str:
    """The text without secrets, and without control characters, which XML cannot hold even escaped."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(for_sharing().redact(text)))
