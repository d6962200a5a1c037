"""Results as JUnit XML, which CI systems show."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from askgate.harness.report.footer import footer, problems
from askgate.harness.report.output import write_output
from askgate.harness.runs.result import RunResult
from askgate.support.text import one_line, printable


class JunitProblem(NamedTuple):
    tag: Literal["failure", "error"]
    kind: str
    message: str
    details: str


def write_junit(results: Sequence[RunResult], path: Path) -> None:
    cases = []
    seen: Counter[str] = Counter()
    for result in results:
        seen[result.name] += 1  # CI systems merge the cases of one name.
        name = result.name + (f" #{seen[result.name]}" if seen[result.name] > 1 else "")
        cases.append(junit_case(name, footer(result), _problem(result), result.duration_ms))
    write_cases(cases, path)


def write_cases(cases: Sequence[Element], path: Path) -> None:
    totals = {"name": "askgate", "tests": str(len(cases))}
    totals |= {f"{tag}s": str(sum(case.find(tag) is not None for case in cases)) for tag in ("failure", "error")}
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals, skipped="0").extend(cases)
    indent(root)
    write_output(path, tostring(root, "utf-8", xml_declaration=True) + b"\n", "Give --junit another path.")


def junit_case(name: str, output: str, problem: JunitProblem | None, duration_ms: int | None = None) -> Element:
    case = Element("testcase", classname="askgate", name=_legal(name))
    if duration_ms is not None:
        case.set("time", f"{duration_ms / 1000:.3f}")
    if problem:
        message = _legal(one_line(problem.message, 500))
        SubElement(case, problem.tag, type=problem.kind, message=message).text = _legal(problem.details)
    SubElement(case, "system-out").text = _legal(output)
    return case


def _problem(result: RunResult) -> JunitProblem | None:
    """A run that could not finish is an error, and any other failed verdict a failure."""
    if result.passed:
        return None
    first = result.verdict.failures[0]
    return JunitProblem("error" if result.error else "failure", first.code, first.message, "\n".join(problems(result)))


def _legal(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
