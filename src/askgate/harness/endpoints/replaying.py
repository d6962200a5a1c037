"""A recorded model. It never calls a real one, unless it is told to hand over."""

import threading
from collections.abc import Callable, Mapping, Sequence

from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.conversation import Conversation
from askgate.harness.endpoints.recorded import RecordedTurn
from askgate.harness.endpoints.recording import Place, conversation_in, place_of, task_notifications
from askgate.harness.endpoints.renaming import Renaming
from askgate.harness.endpoints.resent_history import HistoryReader
from askgate.harness.endpoints.scripted import NO_TURN_STATUS
from askgate.harness.endpoints.server import Backend, Request, Response
from askgate.harness.endpoints.token_counts import asks_for_a_count, replay_count
from askgate.support.text import one_line

_LONGEST_HOLD_S = 20.0


class RecordedModel:
    def __init__(
        self, turns: Sequence[RecordedTurn], results: Mapping[str, str], relocate: Callable[[str], str] = str
    ) -> None:
        """`results` are the recorded tool results, by call id; `relocate` fills in this run's paths there."""
        self.failure: str | None = None  # The first request that the recording had no turn for.
        self.served: list[RecordedTurn] = []
        self._turns, self._results, self._relocate = turns, dict(results), relocate
        self._unasked: dict[tuple[str, int, bool], list[int]] = {}
        for index, turn in enumerate(turns):
            self._unasked.setdefault((turn.after, turn.steps, turn.side), []).append(index)
        self._awaited = {index for index, turn in enumerate(turns) if not turn.side}
        self._renaming = Renaming()
        self._reader = HistoryReader()
        self._changed = threading.Condition()
        self._successor: Backend | None = None

    def hand_over(self, successor: Backend) -> None:
        """From now on the conversation is a new one, which `successor` answers."""
        with self._changed:
            self._successor = successor
            self._awaited.clear()
            self._changed.notify_all()

    def respond(self, request: Request) -> Response:
        if self._successor:
            return self._successor.respond(request)
        if asks_for_a_count(request):
            return replay_count(request, [count for turn in self._turns for count in turn.token_counts])
        conversation = conversation_in(request, self._reader)
        if conversation is None:
            return anthropic.error_response(404, f"a recorded model does not serve {request.path}")
        place = place_of(conversation)
        with self._changed:
            self._learn_names(conversation)
            index = self._take(place)
            if index is None:
                return self._miss(conversation, place)
            turn = self._turns[index]
            self._keep_the_recorded_order(index, turn)
            self.served.append(turn)
            content = [
                block | {"input": self._renaming.apply(block.get("input"))}
                if block.get("type") == "tool_use"
                else block
                for block in turn.content
            ]
        model, stream = turn.model or conversation.model, conversation.stream
        return anthropic.message_response(
            content,
            turn.stop_reason,
            turn.usage,
            model,
            stream=stream,
            message_id=f"msg_recorded_{index}",
            stop_details=turn.stop_details,
        )

    def _take(self, place: Place) -> int | None:
        """An opening may have changed with the skill or a fetched page, so the most alike one is taken."""
        candidates = self._unasked.get((place.after, place.steps, place.side))
        if not candidates:
            return None
        index = max(candidates, key=lambda index: _likeness(self._turns[index].opening, place.opening))
        candidates.remove(index)
        return index

    def _keep_the_recorded_order(self, index: int, turn: RecordedTurn) -> None:
        """Instant replies would let a background sub-agent finish at another point of the main conversation."""
        self._awaited.discard(index)
        self._changed.notify_all()
        limit = max(index, turn.waits_for)
        if not self._changed.wait_for(lambda: min(self._awaited, default=limit) >= limit, _LONGEST_HOLD_S):
            self._awaited.clear()

    def _learn_names(self, conversation: Conversation) -> None:
        last = conversation.exchanges[-1]
        self._renaming.learn_plan_file([*conversation.system, *last.heard, *last.results.values()])
        for call_id, text in last.results.items():
            if call_id in self._results:
                self._renaming.learn(self._relocate(self._results.pop(call_id)), text)

    def _miss(self, conversation: Conversation, place: Place) -> Response:
        last = conversation.exchanges[-1]
        if last.said and not last.calls and task_notifications(conversation):
            # In the recording this news of a background task came in time for the turn that has just ended.
            content, message_id = [{"type": "text", "text": last.said}], f"msg_again_{len(conversation.exchanges)}"
            return anthropic.message_response(
                content, "end_turn", {}, conversation.model, stream=conversation.stream, message_id=message_id
            )
        heard = one_line(next(reversed(conversation.received()), ""), 300)
        problem = f"the agent called the model where the recording did not, after {heard!r}"
        if not place.side:
            self.failure = self.failure or problem
            self._awaited.clear()
            self._changed.notify_all()
        return anthropic.error_response(NO_TURN_STATUS, problem)


def _likeness(recorded: str, current: str) -> float:
    if recorded == current:
        return 2
    old, new = set(recorded.split()), set(current.split())
    return len(old & new) / max(1, len(old | new))
