"""The run loop: take the agent's events, settle its gates one at a time, and stop when it is done."""

import math
import time
from collections.abc import Callable, Sequence

from askgate.errors import RunError, UnansweredError
from askgate.gates.describe import describe_gate
from askgate.gates.prose import waiting_question
from askgate.gates.types import Gate, Question, QuestionAnswer, QuestionGate
from askgate.gates.wire import CONTEXT_CHARS, DecisionRequest, answer_to_json, gate_to_json
from askgate.harness import events
from askgate.harness.agents.protocol import Agent
from askgate.harness.deciders.protocol import Ask, GateDecider, NobodyToAsk, Withdrawn
from askgate.harness.events import Event
from askgate.harness.runs import interrupts
from askgate.harness.runs.inbox import Inbox
from askgate.harness.spec import RunSpec
from askgate.support.posix import wait_ready


class RunLoop:
    def __init__(
        self,
        spec: RunSpec,
        agent: Agent,
        decider: GateDecider,
        record: Callable[[Event], None],
        run_id: str,
        show_pending: Callable[[DecisionRequest | None], None],
    ) -> None:
        self._spec, self._agent, self._decider = spec, agent, decider
        self._record, self._run_id, self._show_pending = record, run_id, show_pending
        self._deadline = time.monotonic() + spec.timeout_ms / 1000 if spec.timeout_ms else math.inf
        self._inbox = Inbox()
        self._open: dict[str, Gate] = {}  # In the order of arrival.
        self._asking: Ask | None = None
        self._context = ""
        self._last_turn: events.TurnEnded | None = None
        self._idle = False
        self._gone: events.AgentGone | None = None
        self._replies = 0

    def run(self) -> None:
        with interrupts.deferred(self._inbox.wake):
            try:
                self._agent.start(self._inbox.put)
                self._say(self._spec.prompt)
                while self._step():
                    pass
            finally:
                self._inbox.close()
                self._agent.close()

    def _step(self) -> bool:
        """False once the conversation is over."""
        if self._open:
            return self._settle(next(iter(self._open.values())))
        if self._idle:
            return self._open_prose_gate()
        self._pause(math.inf)
        return True

    def _settle(self, gate: Gate) -> bool:
        self._asking = Ask(gate, self._run_id, self._context, self._pause)
        try:
            decision = self._decider.decide(self._asking)
        except Withdrawn:
            return True
        except NobodyToAsk:
            assert isinstance(gate, QuestionGate)
            self._record(events.Stalled(gate.questions[0].text))
            return False
        finally:
            self._asking = None
        del self._open[gate.id]
        answer, by, rules, by_rule, unasked, acknowledge = decision
        self._record(events.GateAnswered(answer_to_json(gate, answer), by, list(rules), list(by_rule), unasked))
        if acknowledge:  # First, or a kill could leave a driver told that an answer which arrived was refused.
            acknowledge()
        is_prose = isinstance(gate, QuestionGate) and gate.prose
        if not is_prose:
            self._agent.answer(gate, answer)
        elif isinstance(answer, QuestionAnswer):
            self._say(*answer.joined().values())
        return not is_prose or isinstance(answer, QuestionAnswer)

    def _open_prose_gate(self) -> bool:
        turn = self._last_turn
        question = waiting_question(turn.text) if turn and turn.success else None
        if question is None:
            return False
        if self._replies == self._spec.max_replies:
            self._record(events.Notice(f"the limit of {self._spec.max_replies} replies is reached (--max-replies)"))
            self._record(events.Stalled(question))
            return False
        self._replies += 1
        gate = QuestionGate(f"prose-{self._replies}", (Question(question),), prose=True)
        self._take(events.GateOpened(gate_to_json(gate)))
        return True

    def _say(self, text: str) -> None:
        self._idle = False
        self._record(events.UserSaid(text))
        self._agent.say(text)

    def _pause(self, seconds: float, /, readers: Sequence[int] = (), writers: Sequence[int] = ()) -> set[int]:
        self._show_pending(self._asking.request if self._asking else None)
        self._raise_if_over()
        seconds = min(seconds, interrupts.LONGEST_WAIT_S, self._deadline - time.monotonic())
        ready = wait_ready(seconds, [self._inbox.fd, *readers], writers)
        for event in self._inbox.take():
            self._take(event)
        if self._asking or not self._idle:  # An agent may leave as soon as its work is done.
            self._raise_if_over()
        return ready - {self._inbox.fd}

    def _raise_if_over(self) -> None:
        interrupts.raise_if_interrupted()
        if self._gone:
            raise RunError(self._gone.reason, self._gone.hint)
        if self._asking and self._asking.gate.id not in self._open:
            raise Withdrawn
        if time.monotonic() >= self._deadline:
            late = f"the run passed its limit of {self._spec.timeout_ms} ms"
            hint = "Raise --timeout (`timeout_ms` in a scenario)."
            if self._asking:
                raise UnansweredError(f"{late} at a gate: {describe_gate(self._asking.gate)}", hint)
            raise RunError(late, hint)

    def _take(self, event: Event) -> None:
        match event:
            case events.GateWithdrawn() if self._open.pop(event.id, None) is None:
                return  # It was answered first; the delivery check tells whether that was in time.
            case events.GateOpened():
                self._open[event.request["id"]] = event.gate
            case events.AgentSaid(parent=None):
                self._context = f"{self._context}\n{event.text}".lstrip()[-CONTEXT_CHARS:]
            case events.TurnEnded():
                self._last_turn = event
            case events.Idle():
                self._idle = True
            case events.AgentGone():
                self._gone = event
        self._record(event)
