"""Checking that a run hands its work to exactly one sub-agent."""

from msgspec import Struct

from askgate.harness.checks import gaps
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.evidence import collect_evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.checks.kinds import listing
from askgate.harness.checks.run_view import Dispatch, RunView
from askgate.harness.checks.subagents import ANY_WRITING_TOOL, SubagentWrite, files_touched
from askgate.harness.checks.tools import describe_errors
from askgate.harness.events import GateAnswered, GateOpened
from askgate.harness.runs.supervisor import FinishedRun
from askgate.harness.runs.verdict import AssertionResult, Findings
from askgate.support.text import count

_ONLY_ONE = "exactly one sub-agent"


class DispatchReport(Struct, rename="camel"):
    agent_type: str
    description: str
    status: str
    files_read: list[str]
    files_written: list[str]
    denials: list[str]
    errors: list[str]  # Its other calls that failed.
    delivered: bool


def dispatch_reports(run: FinishedRun, expect_write: str | None) -> list[DispatchReport]:
    view = RunView(collect_evidence(run.folder), run.result)
    return [_report(view, dispatch, expect_write) for dispatch in view.dispatches]


def check_dispatch(run: FinishedRun, expect_write: str | None) -> list[Findings]:
    view = RunView(collect_evidence(run.folder), run.result)
    started = view.dispatches
    listed = listing(count(len(started), "sub-agent"), map(str, started))
    gap = gaps.in_subagents(view) if len(started) == 1 else None
    checks = [AssertionResult(_ONLY_ONE, "not checked", gap) if gap else _checked(_ONLY_ONE, len(started) == 1, listed)]
    for dispatch in started:
        status = dispatch.status
        checks.append(_checked("the sub-agent completed", status == "completed", f"{dispatch}: {status}"))
    if expect_write:
        wanted = Assertion("subagent_file_write", SubagentWrite(path_suffix=expect_write))
        checks += check_assertions([wanted], view.evidence, run.result).assertions
    return [Findings(assertions=checks)]


def _checked(claim: str, holds: bool, evidence: str) -> AssertionResult:
    return AssertionResult(claim, "passed" if holds else "failed", evidence)


def _report(run: RunView, dispatch: Dispatch, expect_write: str | None) -> DispatchReport:
    refused = {answer.reply["id"] for answer in run.all(GateAnswered) if answer.reply.get("behavior") == "deny"}
    denied = {gate.call_id for gate in run.all(GateOpened) if gate.request["id"] in refused}
    written = files_touched(run, dispatch.calls, ANY_WRITING_TOOL)
    wrote_it = not expect_write or any(SubagentWrite(path_suffix=expect_write).names(run, path) for path in written)
    return DispatchReport(
        dispatch.agent_type,
        dispatch.description,
        dispatch.status,
        files_read=files_touched(run, dispatch.calls, "Read"),
        files_written=written,
        denials=[str(call) for call in dispatch.calls if call.id in denied],
        errors=describe_errors([call for call in dispatch.calls if call.id not in denied]),
        delivered=dispatch.status == "completed" and wrote_it,
    )
