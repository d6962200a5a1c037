"""What the user is told at the end of a turn: a line for each thing that is new, and nothing otherwise."""

from __future__ import annotations

import os

from askgate.errors import AskgateError
from askgate.sensor.hooks.open_items import Item, OpenItems
from askgate.sensor.ledger.consent import decisions_folder
from askgate.sensor.ledger.conversation import Conversation
from askgate.sensor.ledger.entry import is_claimed, now
from askgate.sensor.ledger.unresolved import describe
from askgate.support.locks import Lock
from askgate.support.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from askgate.sensor.hooks.event import HookEvent
    from askgate.sensor.transcripts.review import Finding

_LINES = 3
_KEPT_FINDINGS = 50


class TurnEnd:
    def __init__(self, event: HookEvent, *, change: str | None = None, strict: bool = False) -> None:
        self._event = event
        self._change = change
        self._names_claims = strict or event.host.witnesses

    def message(self) -> str:
        try:
            with Lock(self._event.home.lock_file(), seconds=3):
                return self._compose(saving=True)
        except (OSError, AskgateError):  # With nowhere to keep state, repeat rather than miss a warning.
            return self._compose(saving=False)

    def _compose(self, *, saving: bool) -> str:
        conversation = self._event.conversation()
        if conversation.is_twin("end of turn", self._event.hook_name):
            return ""
        ledgers = OpenItems(conversation, self._event.projects, self._change, self._names_claims)
        findings, waiting = self._read_turn(conversation, ledgers.items)
        conversation.waiting_question = waiting or conversation.waiting_question
        # A turn without a last message may have ended on a call of a question tool that does not wait.
        awaited = waiting if self._event.host.last_message(self._event.payload) else conversation.waiting_question
        named = set(conversation.named)
        new = _without_the_awaited([item for item in ledgers.items if item.key not in named], awaited)
        lines = ledgers.errors + _lines(findings, new)

        new_keys = {item.key for item in new}
        conversation.named = [item.key for item in ledgers.items if item.key in named or item.key in new_keys]
        conversation.told = [key for key in conversation.told if key not in new_keys]
        conversation.findings = [*conversation.findings, *map(str, findings)][-_KEPT_FINDINGS:]
        conversation.started_at = conversation.started_at or now()
        if saving:
            ledgers.remember_claims(new)
            conversation.save()

        earlier = self._earlier_answer(waiting)
        shown = [f"askgate: {line}" for line in lines[: _LINES - len(earlier)]]
        if more := len(lines) - len(shown):
            shown.append(f"askgate: {more} more: `askgate clarify list --all`")
        return "\n".join([*earlier, *shown])

    def _read_turn(self, conversation: Conversation, items: list[Item]) -> tuple[list[Finding], str]:
        """The findings in the transcript, and the question that the turn waits on."""
        host, payload = self._event.host, self._event.payload
        if not host.follows_turns:
            return [], ""
        findings, waiting, last_message = [], "", host.last_message(payload)
        if transcript := host.transcript(payload):
            from askgate.sensor.transcripts.turn import read_turn

            turn = read_turn(host.name, transcript, conversation.bookmark, last_message)
            findings, waiting, conversation.bookmark = turn.findings, turn.waiting, turn.bookmark
        if last_message and not waiting:  # The transcript may lag.
            from askgate.gates.prose import ending_of

            ending = ending_of(last_message)
            # An offer counts only if the agent has entered it in a ledger.
            if ending.kind == "waits" or _without_the_awaited(items, ending.question) != items:
                waiting = ending.question
        return findings, waiting

    def _earlier_answer(self, waiting: str) -> list[str]:
        project = self._event.projects[0]
        if not waiting or not os.path.isdir(decisions_folder(project)):
            return []
        from askgate.sensor.hooks.recall import for_the_user
        from askgate.sensor.hooks.replies import questions_in
        from askgate.sensor.ledger.decisions import DecisionLog

        log = DecisionLog(project)
        lines = (for_the_user(log, question) for question in questions_in(waiting)[:2] if log.is_kept())
        return [line for line in lines if line][:1]


def _without_the_awaited(items: list[Item], waiting: str) -> list[Item]:
    """The user is looking at the question that the turn ended on. If they pass over it, it is named later."""
    if not (items and waiting):
        return items
    from askgate.gates.similarity import same_question
    from askgate.sensor.hooks.replies import questions_in

    asked = {waiting, *questions_in(waiting)}
    awaited = [item for item in items[:20] if any(same_question(item.entry["question"], one) for one in asked)]
    return [item for item in items if item not in awaited or is_claimed(item.entry)]


def _lines(findings: list[Finding], items: list[Item]) -> list[str]:
    """A question that is both a finding and open in a ledger gets one line."""
    lines, rest = [], list(items)
    for finding in findings:
        same = next((item for item in rest if item.entry["question"].split() == finding.text.split()), None)
        line = str(finding)
        if same:
            rest.remove(same)
            line = line.removesuffix(finding.text) + describe(same.entry)
        lines.append(one_line(line, 300))
    labels = ("still open", "answered by the agent")
    return lines + [f"{labels[is_claimed(item.entry)]}: {describe(item.entry)}" for item in rest]
