"""A recorded model. It never calls a real one, unless it is told to hand over."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.anthropic import HistoryReader
from askgate.harness.endpoints.conversation import Conversation
from askgate.harness.endpoints.recorded import RecordedTurn, TokenCount
from askgate.harness.endpoints.recording import Place, asks_for_a_count, conversation_in, place_of, task_notifications
from askgate.harness.endpoints.scripted import NO_TURN_STATUS, estimate_input_tokens
from askgate.harness.endpoints.server import Backend, Request, Response, json_response
from askgate.support.json_text import map_strings
from askgate.support.redaction import Redactor
from askgate.support.text import one_line

_LONGEST_HOLD_S = 20.0
_DATE_OR_ID = re.compile(r"\d{4}-\d\d-\d\d|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Za-z0-9]+")
# Claude Code keeps these in its HOME, which is another in a rerun, and it names them anew each time.
_SAVED_OUTPUT = re.compile(r"saved to:? (/.*?/tool-results/[\w.-]*\w)")
_PLAN_FILE = re.compile(r"""(?<![\w/.~-])/(?:(?! /)[^\n"'`])*?/\.claude/plans/[\w-]+\.md""")
_TASK_ID = re.compile(r"/tasks/([A-Za-z0-9]+)\.output")  # Now and then it has no digit, and looks like a word.
_MOST_CHARS = 8000  # Only so much of an output is compared, since that takes quadratic time.
_SHORTEST_NAME = 6


class RecordedModel:
    def __init__(
        self,
        turns: Sequence[RecordedTurn],
        results: Mapping[str, str],
        relocate: Callable[[str], str] = str,
        redactor: Redactor | None = None,
    ) -> None:
        """`results` are the recorded tool results, by call id; `relocate` fills in this run's paths there.

        With a `redactor`, a secret that this run has shown the model takes the place of its marker in later calls.
        """
        self._redactor = redactor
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
        """Leaves every later request to `successor`, since the conversation is now a new one."""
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
                block | {"input": self._with_secrets(self._renaming.apply(block.get("input")))}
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
        """The turn at that place. An opening may have changed with the skill, so the most alike one is taken."""
        candidates = self._unasked.get((place.after, place.steps, place.side))
        if not candidates:
            return None
        index = max(candidates, key=lambda index: _likeness(self._turns[index].opening, place.opening))
        candidates.remove(index)
        return index

    def _keep_the_recorded_order(self, index: int, turn: RecordedTurn) -> None:
        """Waits for the earlier turns. Instant replies would let a background sub-agent finish at another point."""
        self._awaited.discard(index)
        self._changed.notify_all()
        limit = max(index, turn.waits_for)
        if not self._changed.wait_for(lambda: min(self._awaited, default=limit) >= limit, _LONGEST_HOLD_S):
            self._awaited.clear()

    def _learn_names(self, conversation: Conversation) -> None:
        last = conversation.exchanges[-1]
        self._renaming.learn_plan_file([*conversation.system, *last.heard, *last.results.values()])
        if self._redactor:
            self._redactor.redact_data([*last.heard, *last.results.values()])
        for call_id, text in last.results.items():
            if call_id in self._results:
                self._renaming.learn(self._relocate(self._results.pop(call_id)), text)

    def _with_secrets(self, tool_input: Any) -> Any:
        return map_strings(tool_input, self._redactor.restore) if self._redactor else tool_input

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


def replay_count(request: Request, recorded: Sequence[TokenCount]) -> Response:
    """The recorded count, scaled. A request is known by its size, which paths can change. Old cassettes have none."""
    size = len(request.body)
    nearest = min(recorded, key=lambda count: abs(count.request_bytes - size), default=None)
    if nearest is None:
        return json_response({"input_tokens": estimate_input_tokens(request)})
    if nearest.tokens is None:
        return anthropic.error_response(404, "the recorded provider did not count tokens")
    return json_response({"input_tokens": round(nearest.tokens * size / max(nearest.request_bytes, 1))})


class Renaming:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._paths: dict[str, str] = {}
        self._plan_file: str | None = None

    def learn(self, recorded: str, current: str) -> None:
        """Pairs the generated names in one tool's output, then and now."""
        if recorded == current:
            return
        self._paths.update(zip(_SAVED_OUTPUT.findall(recorded), _SAVED_OUTPUT.findall(current), strict=False))
        self._names.update(zip(_TASK_ID.findall(recorded), _TASK_ID.findall(current), strict=False))
        old, new = (_DATE_OR_ID.findall(text[:_MOST_CHARS]) for text in (recorded, current))
        for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if change == "replace":
                for was, now in zip(old[old_start:old_end], new[new_start:new_end], strict=False):
                    if len(was) == len(now) and _looks_generated(was) and _looks_generated(now) and was not in new:
                        self._names[was] = now

    def learn_plan_file(self, notes: Iterable[str]) -> None:
        """Takes the plan's path from what the host tells the model in plan mode."""
        for note in notes:
            if "/.claude/plans/" in note and (found := _PLAN_FILE.search(note)):
                self._plan_file = found[0]

    def apply(self, tool_input: Any) -> Any:
        return map_strings(tool_input, self._renamed)

    def _renamed(self, text: str) -> str:
        for was, now in self._paths.items():
            text = text.replace(was, now)
        if (plan_file := self._plan_file) and "/.claude/plans/" in text:
            text = _PLAN_FILE.sub(lambda _: plan_file, text)
        return _DATE_OR_ID.sub(lambda word: self._names.get(word[0], word[0]), text) if self._names else text


def _looks_generated(word: str) -> bool:
    """Whether it is neither an ordinary word nor an ordinary number: a changed result must not be followed."""
    if word.isdigit():
        return bool(re.fullmatch(r"20\d{6,12}|1\d{9}|1\d{12}", word))  # A date, or a Unix time.
    return len(word) >= _SHORTEST_NAME and not (word.isalpha() and (word[1:].islower() or word.isupper()))
