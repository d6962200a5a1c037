"""Checking that a run hands its work to exactly one sub-agent."""

from msgspec import Struct

from askgate.harness.assertions.assertion import Assertion
from askgate.harness.assertions.evidence import Evidence
from askgate.harness.assertions.judging import check_assertions
from askgate.harness.assertions.kinds import listing
from askgate.harness.assertions.observed import Dispatch, Observed
from askgate.harness.assertions.subagents import WRITING_TOOLS, SubagentWrite, files_touched
from askgate.harness.assertions.tools import describe_errors
from askgate.harness.events import GateAnswered, GateOpened
from askgate.harness.runs.result import AssertionResult, RunResult
from askgate.support.text import count


class DispatchReport(Struct, rename="camel"):
    agent_type: str
    description: str
    status: str
    files_read: list[str]
    files_written: list[str]
    denials: list[str]
    errors: list[str]  # Its other calls that failed.
    delivered: bool


def probe(evidence: Evidence, result: RunResult, expect_write: str | None) -> list[DispatchReport]:
    """Report on each sub-agent, and add the probe's checks to `result`."""
    run = Observed(evidence, result)
    started = run.dispatches
    checks = [
        _checked(
            "exactly one sub-agent", len(started) == 1, listing(count(len(started), "sub-agent"), map(str, started))
        ),
        *(_checked("the sub-agent completed", one.status == "completed", f"{one}: {one.status}") for one in started),
    ]
    if expect_write:
        wanted = Assertion("subagent_file_write", SubagentWrite(path_suffix=expect_write))
        checks += check_assertions([wanted], evidence, result, ask_judge=False)
    result.add_assertions(checks)
    return [_report(run, dispatch, expect_write) for dispatch in started]


def _checked(claim: str, holds: bool, evidence: str) -> AssertionResult:
    return AssertionResult(claim, "passed" if holds else "failed", evidence)


def _report(run: Observed, dispatch: Dispatch, expect_write: str | None) -> DispatchReport:
    refused = {answer.reply["id"] for answer in run.all(GateAnswered) if answer.reply.get("behavior") == "deny"}
    denied = {gate.call_id for gate in run.all(GateOpened) if gate.request["id"] in refused}
    written = files_touched(run, dispatch.calls, WRITING_TOOLS)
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
