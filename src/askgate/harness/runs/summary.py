"""From an event log to a result. Nothing here looks at a live process."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from askgate.gates.describe import describe_answer, describe_gate
from askgate.gates.types import QuestionGate
from askgate.gates.wire import gate_to_json
from askgate.harness import events
from askgate.harness.events import Event
from askgate.harness.runs.asking import Asking, asking_score
from askgate.harness.runs.delivery import DeliveryCheck, Settled
from askgate.harness.runs.folder import VERSION
from askgate.harness.runs.result import Cost, DecisionRecord, RunResult
from askgate.harness.runs.verdict import Failure, Findings, NeverExpected, derive_verdict
from askgate.support.json_text import json_line
from askgate.support.text import one_line

_UNREPEATABLE = ("external", "llm", "human", "first")
WENT_ON = "the agent went on"
_UNFINISHED = events.Fault("runtime", "the run's log ends before the run did", "Run it again.")
_TOLERATED_SHARE = 0.1  # Of a run's time, for outages that it got over.


class LogSummary:
    """What a result needs from a log, gathered in one pass."""

    def __init__(self, log: Iterable[Event]) -> None:
        self.start = events.RunStarted(0, "", "", "", "", sandboxed=False, model="live")
        self.session = events.SessionStarted()
        self.last_turn: events.TurnEnded | None = None
        self.failed_turn: events.TurnEnded | None = None
        self.stalled: events.Stalled | None = None
        self.reader_failure: str | None = None
        self.usage: events.Usage | None = None
        self.cost_usd: float | None = None
        self.load_problems: list[str] = []
        self.warnings: list[str] = []
        self.blocker: str | None = None
        self.idle = events.Idle()
        self.follow_ups_sent = 0
        self.end = events.RunEnded(_UNFINISHED)
        self.delivery = DeliveryCheck()
        self.served_model: str | None = None
        self._faults: list[str] = []
        self._retried_calls = 0
        outages = _Outages()
        for event in log:
            self.delivery.take(event)
            outages.take(event)
            if isinstance(event, events.TurnEnded | events.Spent):
                self.usage = event.usage or self.usage
                self.cost_usd = self.cost_usd if event.cost_usd is None else event.cost_usd
            match event:
                case events.RunStarted():
                    self.start = event
                case events.SessionStarted():
                    self.session = event
                    failed = (name for name, status in (event.mcp_servers or {}).items() if status == "failed")
                    self.warnings += [f"the MCP server {name} did not start" for name in failed]
                case events.LoadFailed():
                    self.load_problems.append(event.problem)
                case events.Notice(is_warning=True):
                    self.warnings.append(event.text)
                    self.blocker = event.text if event.is_blocker else self.blocker
                    self._faults += [event.text] * event.is_fault
                case events.Notice() if event.retry_in_s is not None:
                    self._retried_calls += 1
                case events.TurnEnded():
                    self.served_model = self.served_model or event.served_model
                    self.last_turn = event
                    self.failed_turn = self.failed_turn if event.success else event
                case events.ReaderFailed():
                    self.reader_failure = f"the reader failed, so only the rules read the agent's words: {event.reason}"
                    self.warnings.append(self.reader_failure)
                case events.Idle():
                    self.idle = event
                case events.UserSaid(is_follow_up=True):
                    self.follow_ups_sent += 1
                case events.Stalled():
                    self.stalled = event
                    if event.went_on:  # What it was waiting for has ended.
                        self.idle = events.Idle()
                case events.RunEnded():
                    self.end = outages.explained(event)

    @property
    def ended_early(self) -> bool:
        return bool(self.end.fault or self.end.stop)

    @property
    def _succeeded(self) -> bool:
        """A run that only tests whether a skill loads is complete once it has."""
        is_triggered = self.end.stop is not None and self.end.stop.code == "triggered"
        return not self.failed_turn and (is_triggered or (self.last_turn is not None and not self.ended_early))

    def result(self, out_dir: str | None) -> RunResult:
        start, turn, settled = self.start, self.last_turn, self.delivery.settled
        used = {index for decided in settled for index in decided.record.rules}
        blocker = self.end.fault.message if self.end.fault and self.end.is_blocker else None
        ran_out = self.end.timed_out or bool(self.failed_turn and self.failed_turn.out_of_turns)
        return RunResult(
            version=start.version,
            name=start.name,
            run_id=start.run_id,
            result="success" if self._succeeded else "error",
            verdict=derive_verdict(list(self._failures()), Findings()),
            final_message=turn.text if turn else "",
            out_dir=out_dir,
            non_deterministic=any(
                decided.record.by in _UNREPEATABLE or decided.record.by_model or decided.record.matched
                for decided in settled
            ),
            agent=start.agent,
            model=start.model,
            sandboxed=start.sandboxed,
            usage=self.usage,
            cost=None if self.cost_usd is None else Cost(self.cost_usd),
            decisions=[_decision(decided) for decided in settled],
            refused_unasked=[describe_gate(decided.gate) for decided in settled if decided.record.unasked],
            unused_rules=[rule for index, rule in enumerate(start.rules) if index not in used],
            warnings=[*self.warnings, *self._more_warnings()],
            error=self.end.fault,
            ran_out=ran_out and not self._faults,
            blocker=blocker or (self.blocker if start.model == "live" else None),
            retried_calls=self._retried_calls,
            asking=self._asking(),
            started_at=_iso(start.time) if start.time else None,
            duration_ms=round((self.end.time - start.time) * 1000) if start.time and self.end.time else None,
        )

    def _asking(self) -> Asking | None:
        if self.start.facts is None:
            return None
        answers = [settled.record for settled in self.delivery.settled if settled.delivered]
        cut_short = bool(self.stalled or self.ended_early or self.failed_turn)
        return asking_score(self.start.facts, answers, self.start.counting, cut_short=cut_short)

    def _more_warnings(self) -> Iterator[str]:
        for question in self.delivery.refused:
            yield f"the agent refused a malformed question, so nobody saw it: {one_line(question, 300)}"
        for task in self.idle.still_running:
            yield f"stopped while it ran in the background: {one_line(task)}"
        for prompt in self.idle.scheduled:
            yield f"work was left: the run ended before the agent's scheduled wake-up for: {one_line(prompt)}"
        if self.end.stop and self.end.stop.hint:
            yield self.end.stop.hint

    def _failures(self) -> Iterator[Failure]:
        if fault := self.end.fault:
            yield Failure(fault.category, fault.message)
        elif stop := self.end.stop:
            if not self._succeeded:
                yield Failure(stop.code, stop.message)
        elif self.last_turn is None:
            yield Failure("agent", "the agent ended without a result")
        yield from (Failure("runtime", fault) for fault in dict.fromkeys(self._faults))
        yield from (Failure("load", problem) for problem in dict.fromkeys(self.load_problems))
        # A turn that never reached the model is explained by the load failure.
        if self.failed_turn and not (self.load_problems and self.failed_turn.model_turns == 0):
            kind = NeverExpected if self.failed_turn.script_failed else Failure
            yield kind("agent", f"the agent failed: {one_line(self.failed_turn.text, 500)}")
        for problem in self.session.load_errors:
            yield Failure("load", f"the agent could not load {problem}")
        if self.stalled and self.stalled.went_on:  # `allow_stall` is for an agent that waits.
            message = f"{WENT_ON} ({self.stalled.went_on}) without an answer to: "
            yield Failure("unasked" if self.start.allow_stall else "stalled", message + one_line(self.stalled.question))
        elif self.stalled and not self.start.allow_stall:
            waits = f"the agent waits for an answer to: {one_line(self.stalled.question, 500)}"
            yield Failure("stalled", "\n".join(filter(None, [waits, self.stalled.hint])))
        for text in [] if self.ended_early else self.start.follow_ups[self.follow_ups_sent :]:
            yield Failure("unsent", f"the follow-up was never sent: {one_line(text)}")
        for question in self.delivery.settled_by_host():
            yield Failure("unasked", f"the agent's host settled a question without askgate: {question}")
        for lost in self.delivery.undelivered():
            if not self.ended_early or lost.received is not None:  # After an early end, no result is to be expected.
                got = "" if lost.received is None else f" (the agent got {one_line(json_line(lost.received))})"
                yield Failure("undelivered", f"the answer did not arrive{got}: {describe_gate(lost.gate)}")


def result_without_a_run(name: str, fault: events.Fault | None = None, failure: Failure | None = None) -> RunResult:
    """The result of a run that could not start, because of a fault or else of `failure`."""
    start = events.RunStarted(VERSION, "", name, "", "", sandboxed=False, model="live")
    result = LogSummary([start, events.RunEnded(fault)]).result(None)
    if failure:
        result.add(Findings(failures=[failure], expected=["agent"]))
    return result


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")


def _decision(settled: Settled) -> DecisionRecord:
    gate, record = settled.gate, settled.record
    request = gate_to_json(gate)
    if isinstance(gate, QuestionGate):
        detail = record.reply.get("answers") or {gate.questions[0].text: {"end": True}}
    else:
        detail = {key: value for key, value in {**request, **record.reply}.items() if key not in ("id", "kind")}
    summary = f"{describe_gate(gate)} → {describe_answer(settled.answer)}"
    return DecisionRecord(
        request["kind"],
        record.by,
        gate.id,
        detail,
        settled.delivered,
        summary,
        record.by_rule,
        reworded=" / ".join(record.reworded.values()) or None,
        facts=list(dict.fromkeys(name for names in record.facts.values() for name in names)),
        improvised=record.improvised,
        matched_by_model=bool(record.matched),
    )


class _Outages:
    """Whether a run that passed its time limit had spent that time waiting for its provider."""

    def __init__(self) -> None:
        self._start = events.RunStarted(0, "", "", "", "", sandboxed=False, model="scripted")
        self._last: events.Notice | None = None
        self._waited_s = 0.0
        self._is_waiting = self._has_answered = False

    def take(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._start = event
            case events.Notice() if event.retry_in_s is not None:
                self._last, self._is_waiting = event, True
                self._waited_s += event.retry_in_s
            case events.AgentSaid() | events.ToolCalled() | events.TurnEnded():
                self._is_waiting, self._has_answered = False, True

    def explained(self, end: events.RunEnded) -> events.RunEnded:
        """The end of the run, as a fault of the provider if that is why its time ran out."""
        if not (end.timed_out and end.fault):
            return end
        seconds = (end.time or 0) - (self._start.time or 0)
        if self._last and (self._is_waiting or self._waited_s > _TOLERATED_SHARE * seconds):
            why = f"because {self._last.text.partition(';')[0]}"
        elif self._start.model == "live" and not self._has_answered:  # Other agents wait in silence.
            why = "before the model had answered once, as under a rate limit or an outage"
        else:
            return end
        hint = "Try again later, with fewer --jobs or a longer --timeout."
        return events.RunEnded(events.Fault("runtime", f"{end.fault.message} {why}", hint), time=end.time)
