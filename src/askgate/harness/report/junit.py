"""Results as JUnit XML, which CI systems show."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from askgate.errors import UsageError
from askgate.harness.report.footer import footer, problems
from askgate.harness.runs.result import RunResult
from askgate.support.files import write_atomic
from askgate.support.text import one_line, printable


def write_junit(results: Sequence[RunResult], path: Path) -> None:
    """A run that could not finish is an error, and any other failed verdict a failure."""
    errors = sum(not result.passed and result.error is not None for result in results)
    failures = sum(not result.passed for result in results) - errors
    totals = {"name": "askgate", "tests": str(len(results)), "failures": str(failures), "errors": str(errors)}
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped="0")
    seen: Counter[str] = Counter()
    for result in results:
        seen[result.name] += 1  # CI systems merge the cases of one name.
        case = _case(result, result.name + (f" #{seen[result.name]}" if seen[result.name] > 1 else ""))
        if result.duration_ms is not None:
            case.set("time", f"{result.duration_ms / 1000:.3f}")
        suite.append(case)
    indent(root)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, tostring(root, "utf-8", xml_declaration=True) + b"\n")
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}", "Give --junit another path.") from None


def _case(result: RunResult, name: str) -> Element:
    case = Element("testcase", classname="askgate", name=_legal(name))
    if not result.passed:
        first = result.verdict.failures[0]
        tag = "error" if result.error else "failure"
        problem = SubElement(case, tag, type=first.code, message=_legal(one_line(first.message, 500)))
        problem.text = _legal("\n".join(problems(result)))
    SubElement(case, "system-out").text = _legal(footer(result))
    return case


def _legal(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
