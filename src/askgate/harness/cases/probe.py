"""Checking that a run hands its work to exactly one sub-agent."""

from msgspec import Struct

from askgate.harness.checks import gaps
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.evidence import collect_evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.checks.kinds import listing
from askgate.harness.checks.run_view import Dispatch, RunView
from askgate.harness.checks.subagents import WRITING_TOOLS, SubagentWrite, files_touched
from askgate.harness.checks.tools import describe_errors
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.events import GateAnswered, GateOpened
from askgate.harness.runs.supervisor import FinishedRun, Observer, Supervisor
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


class Probe(Supervisor):
    """Reports on each sub-agent, and adds its checks to the result."""

    def __init__(self, fallback: GateDecider, observer: Observer, expect_write: str | None) -> None:
        super().__init__(fallback, observer)
        self.reports: list[DispatchReport] = []
        self._expect_write = expect_write

    def examine(self, run: FinishedRun) -> list[Findings]:
        observed = RunView(collect_evidence(run.folder), run.result)
        started = observed.dispatches
        self.reports = [_report(observed, dispatch, self._expect_write) for dispatch in started]
        listed = listing(count(len(started), "sub-agent"), map(str, started))
        gap = gaps.in_subagents(observed) if len(started) == 1 else None
        checks = [
            AssertionResult(_ONLY_ONE, "not checked", gap) if gap else _checked(_ONLY_ONE, len(started) == 1, listed),
            *(
                _checked("the sub-agent completed", one.status == "completed", f"{one}: {one.status}")
                for one in started
            ),
        ]
        if self._expect_write:
            wanted = Assertion("subagent_file_write", SubagentWrite(path_suffix=self._expect_write))
            checks += check_assertions([wanted], observed.evidence, run.result, ask_judge=False).assertions
        return [Findings(assertions=checks)]


def _checked(claim: str, holds: bool, evidence: str) -> AssertionResult:
    return AssertionResult(claim, "passed" if holds else "failed", evidence)


def _report(run: RunView, dispatch: Dispatch, expect_write: str | None) -> DispatchReport:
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
