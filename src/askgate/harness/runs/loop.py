"""The run loop: take the agent's events, settle its gates one at a time, and stop when it is done."""

import math
import time
from collections.abc import Callable, Sequence

from askgate.errors import ModelError, RunError, UnansweredError
from askgate.gates.describe import as_message, describe_call, describe_gate
from askgate.gates.types import Gate, Question, QuestionAnswer, QuestionGate
from askgate.gates.wire import DecisionRequest, answer_to_json, gate_to_json
from askgate.harness import events
from askgate.harness.agents.protocol import Agent, as_plain_text
from askgate.harness.deciders.protocol import Ask, Decision, GateDecider, NobodyToAsk, Unattended, Withdrawal
from askgate.harness.events import Event
from askgate.harness.runs import interrupts
from askgate.harness.runs.conversation import RecentMessages
from askgate.harness.runs.inbox import Inbox
from askgate.harness.runs.turn_ends import TurnEnds
from askgate.harness.spec import RunSpec
from askgate.prose import Ending
from askgate.support.posix import wait_ready
from askgate.support.text import one_line

# An agent that calls these can still be waiting.
_READ_ONLY_TOOLS = ("Read", "Glob", "Grep", "ToolSearch", "ListAgents")


class TimedOut(RunError):
    pass


class RunLoop:
    def __init__(
        self,
        spec: RunSpec,
        agent: Agent,
        decider: GateDecider,
        turn_ends: TurnEnds,
        record: Callable[[Event], None],
        run_id: str,
        show_pending: Callable[[DecisionRequest | None], None],
    ) -> None:
        self._spec, self._agent, self._decider, self._turn_ends = spec, agent, decider, turn_ends
        self._record, self._run_id, self._show_pending = record, run_id, show_pending
        self._deadline = time.monotonic() + spec.timeout_ms / 1000 if spec.timeout_ms else math.inf
        self._inbox = Inbox()
        self._open: dict[str, Gate] = {}  # In the order of arrival.
        self._asking: Ask | None = None
        self._context = RecentMessages()
        self._question: str | None = None  # Asked in prose. It stands until a turn that has read the reply ends.
        self._ending: Ending | None = None  # Of the last turn, if that does not wait and has not been dealt with.
        self._reply_due = False  # A user message has been sent, and no turn that read it has ended.
        self._idle = False
        self._went_on = False  # The agent acted without waiting for an answer, which ends the run.
        self._gone: events.AgentGone | None = None
        self._replies = 0
        self._cost_usd: float | None = None  # As the last turn's end gave it.
        self._follow_ups = list(spec.follow_ups)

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
                for event in self._inbox.take():  # An agent tells its totals as it closes.
                    if isinstance(event, events.Spent) and event.cost_usd != self._cost_usd:
                        self._record(event)

    def _step(self) -> bool:
        """Does what is next. False once the conversation is over."""
        if self._went_on:
            return False
        if self._open:
            return self._settle(next(iter(self._open.values())))
        if self._idle:
            return self._take_the_users_turn()
        self._pause(math.inf)
        return True

    def _settle(self, gate: Gate) -> bool:
        """Get the gate's answer and hand it to the agent. False if the conversation ends here."""
        self._asking = Ask(
            gate, self._run_id, self._context.text, self._pause, ending_is_sure=self._turn_ends.is_sure(gate)
        )
        try:
            decision = self._decider.decide(self._asking)
        except Withdrawal:
            return True
        except NobodyToAsk as nobody:
            assert isinstance(gate, QuestionGate)
            if gate.ending == "waits":
                self._record(events.Stalled(gate.questions[0].text, hint=str(nobody) or None))
                return False
            self._withdraw_prose_gate()
            self._warn_of_ignored_offer(gate)
            return True
        except Unattended:
            if not (self._spec.stop_at_question and isinstance(gate, QuestionGate)):
                raise
            self._stall_at(gate)
            return False
        finally:
            self._asking = None
        del self._open[gate.id]
        answer = decision.answer
        if decision.ending and isinstance(gate, QuestionGate):
            self._record(events.EndingRead(decision.ending, gate.questions[0].text))
        self._record(_answered(gate, decision))
        # Before the agent gets it. After a kill, a driver could otherwise report a delivered answer as refused.
        if decision.acknowledge:
            decision.acknowledge()
        for warning in decision.warnings:
            self._record(events.warning(warning))
        if not (isinstance(gate, QuestionGate) and gate.prose):
            self._agent.answer(gate, answer)
        elif isinstance(answer, QuestionAnswer):
            self._say(*answer.joined().values(), is_answer=True)
        elif self._follow_ups and decision.items == []:  # A simulated user has read the turn as asking nothing.
            self._question = None
        else:
            return False  # The decider has ended the conversation.
        return True

    def _take_the_users_turn(self) -> bool:
        """Gives an idle agent a gate's reply or a follow-up. False if there is neither."""
        ending = Ending("waits", self._question) if self._question else self._ending
        self._ending = None
        if ending:
            gate = self._reread(self._prose_gate(ending))
            is_due = bool(self._follow_ups)
            if gate.ending == "waits" or self._turn_ends.is_wanted(
                gate, self._wait_for_reader, follow_up_is_due=is_due
            ):
                return self._open_prose_gate(gate)
            self._warn_of_ignored_offer(gate)
        if not self._follow_ups:
            return False
        self._say(self._follow_ups.pop(0), is_follow_up=True)
        return True

    def _reread(self, gate: QuestionGate) -> QuestionGate:
        """The gate with the reader's ending, where the rules' guess would decide how the run ends."""
        may_reply, is_due = self._replies != self._spec.reply_limit, bool(self._follow_ups)
        for event in self._turn_ends.reread(gate, self._wait_for_reader, may_reply=may_reply, follow_up_is_due=is_due):
            self._record(event)
            if isinstance(event, events.EndingRead):
                gate = gate._replace(ending=event.ending)
                self._question = event.question if event.ending == "waits" else None
        return gate

    def _wait_for_reader(self, seconds: float) -> None:
        """Wait, and leave the agent's events in the inbox, so that the turn being read stays the last one."""
        interrupts.raise_if_interrupted()
        if late := self._why_late():
            raise ModelError(late)
        time.sleep(min(seconds, interrupts.LONGEST_WAIT_S))

    def _prose_gate(self, ending: Ending) -> QuestionGate:
        return QuestionGate(f"prose-{self._replies + 1}", (Question(ending.question),), True, ending.kind)

    @property
    def _offer(self) -> Ending | None:
        return self._ending if self._ending and self._ending.kind == "offers" else None

    def _acted_unprompted(self, call: str) -> None:
        """Ends the run if the call passed over a question, or an offer to which a rule has a reply."""
        if self._question:
            self._stop_unanswered(self._question, call)
        elif offer := self._offer:
            self._ending = None
            if self._turn_ends.is_wanted(self._prose_gate(offer), follow_up_is_due=True):
                self._stop_unanswered(offer.question, call)
            else:
                text = f"the agent went on ({call}) with no reply to its offer: {one_line(offer.question, 300)}"
                self._record(events.warning(text))

    def _stall_at(self, gate: QuestionGate) -> None:
        """Records a stall, as if the agent had asked in prose and ended its turn."""
        self._record(events.AgentSaid(as_message(gate)))
        self._record(events.TurnEnded(success=True, text=as_message(gate)))
        self._record(events.Stalled(gate.questions[-1].text))

    def _open_prose_gate(self, gate: QuestionGate) -> bool:
        if self._replies == self._spec.reply_limit:
            reached = f"the limit of {self._spec.reply_limit} replies is reached (--max-replies)"
            self._record(events.Notice(reached, is_warning=gate.ending != "waits"))
            if gate.ending == "waits":
                self._record(events.Stalled(gate.questions[0].text))
            return False
        self._replies += 1
        self._take(events.GateOpened(gate_to_json(gate)))
        return True

    def _warn_of_ignored_offer(self, gate: QuestionGate) -> None:
        """An offer needs no reply, but the result should mention one that got none."""
        if gate.ending == "offers":
            offer = one_line(gate.questions[0].text, 300)
            self._record(events.warning(f"the agent made an offer, and nobody replied: {offer}"))

    def _turn_ended(self, turn: events.TurnEnded) -> None:
        ending = self._turn_ends.read(turn.text) if turn.success else None
        question = ending.question if ending and ending.kind == "waits" else None
        # An earlier offer outlasts an unprompted turn that asks nothing new.
        offer_stands = turn.unprompted and ending and ending.kind == "none" and self._offer
        if self._offer and turn.unprompted and not offer_stands:
            self._warn_of_ignored_offer(self._prose_gate(self._offer))
        if not offer_stands:
            self._ending = None if question else ending
        if not turn.success:  # The run has failed, so more messages would only cost money.
            self._follow_ups.clear()
        if not turn.unprompted:
            self._question, self._reply_due = question, False
        elif question is None or question == self._question:
            pass  # Words alone leave an earlier question standing.
        elif self._reply_due:  # The model would take our message for the reply to its new question.
            self._stop_unanswered(question, "it asked while another message was on its way")
        else:
            self._withdraw_prose_gate()
            self._question = question

    def _stop_unanswered(self, question: str, went_on: str) -> None:
        """The agent did not wait, so it gets no further: not even a permission that the policy would give."""
        if not self._went_on:
            self._went_on = True
            self._withdraw_prose_gate()
            self._record(events.Stalled(question, went_on))

    def _withdraw_prose_gate(self) -> None:
        self._take(events.GateWithdrawn(f"prose-{self._replies}"))

    def _say(self, text: str, *, is_answer: bool = False, is_follow_up: bool = False) -> None:
        self._idle, self._reply_due = False, True
        self._record(events.UserSaid(text, is_follow_up))
        self._agent.say(as_plain_text(text) if is_answer else text)

    def _pause(self, seconds: float, /, readers: Sequence[int] = (), writers: Sequence[int] = ()) -> set[int]:
        self._show_pending(self._asking.request if self._asking else None)
        self._raise_if_over()
        seconds = min(seconds, interrupts.LONGEST_WAIT_S, self._deadline - time.monotonic())
        ready = wait_ready(seconds, [self._inbox.fd, *readers], writers)
        for event in self._inbox.take():
            self._take(event)
        if self._asking or not (self._idle or self._went_on):  # An agent may leave as soon as its work is done.
            self._raise_if_over()
        return ready - {self._inbox.fd}

    def _raise_if_over(self) -> None:
        interrupts.raise_if_interrupted()
        if self._gone:
            raise RunError(self._gone.reason, self._gone.hint)
        if self._asking and (self._went_on or self._asking.gate.id not in self._open):
            raise Withdrawal
        if late := self._why_late():
            hint = "Raise --timeout (`timeout_ms` in a scenario)."
            if self._asking:
                raise UnansweredError(f"{late} at a gate: {describe_gate(self._asking.gate)}", hint)
            raise TimedOut(late, hint)

    def _why_late(self) -> str | None:
        return f"the run passed its limit of {self._spec.timeout_ms} ms" if time.monotonic() >= self._deadline else None

    def _take(self, event: Event) -> None:
        if isinstance(event, events.GateWithdrawn) and self._open.pop(event.id, None) is None:
            return  # It was answered first; the delivery check tells whether that was in time.
        self._record(event)
        match event:
            case events.GateOpened():
                self._open[event.request["id"]] = event.gate
            case events.AgentSaid() | events.Retracted():
                self._context.take(event)
            case events.ToolCalled(unprompted=True, questions=None) if event.name not in _READ_ONLY_TOOLS:
                self._acted_unprompted(describe_call(event.name, event.input))
            case events.TurnEnded():
                self._cost_usd = event.cost_usd
                self._turn_ended(event)
            case events.Idle():
                self._idle = not self._reply_due
            case events.AgentGone():
                self._gone = event


def _answered(gate: Gate, decision: Decision) -> events.GateAnswered:
    return events.GateAnswered(
        answer_to_json(gate, decision.answer),
        decision.by,
        rules=list(decision.rules),
        by_rule=list(decision.by_rule),
        unasked=decision.unasked,
        reworded=dict(decision.reworded),
        facts=dict(decision.facts),
        items=decision.items,
        improvised=decision.improvised,
        by_model=decision.by_model,
        matched=dict(decision.matched),
    )
