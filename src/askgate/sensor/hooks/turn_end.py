"""What the user is told at the end of a turn: a line for each thing that is new, and nothing otherwise."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from askgate.errors import AskgateError
from askgate.sensor.hooks.event import HookEvent, OpenItem, OpenItems
from askgate.sensor.ledger.decisions import DecisionLog, decisions_folder
from askgate.sensor.ledger.entry import is_claimed, now
from askgate.sensor.ledger.state import ConversationState
from askgate.sensor.ledger.status import describe
from askgate.support.posix import Lock
from askgate.support.text import one_line

if TYPE_CHECKING:
    from askgate.sensor.review import TranscriptFinding

_MOST_LINES = 3
_KEPT_FINDINGS = 50


class TurnEnd:
    def __init__(self, event: HookEvent, *, change: str | None = None, strict: bool = False) -> None:
        self._event = event
        self._change = change
        self._warns_of_claims = strict or event.host.witnesses
        self._rewound_transcript = ""

    def message(self) -> str:
        try:
            with Lock(self._event.state_project.lock_file(), seconds=3):
                message = self._compose(saving=True)
        except (OSError, AskgateError):  # With nowhere to keep state, a warning is repeated rather than missed.
            return self._compose(saving=False)
        if self._rewound_transcript:
            with suppress(OSError, AskgateError):
                self._forget_rewound_answers()
        return message

    def _forget_rewound_answers(self) -> None:
        from askgate.sensor.hooks.turn import rewound_periods

        log, session = DecisionLog(self._event.projects[0]), self._event.session_id
        lines = (line for line in log.data().splitlines() if session.encode(errors="replace") in line)
        if own := [decision for decision in log.parse(lines) if session and decision.conversation == session]:
            periods = rewound_periods(self._event.host.name, self._rewound_transcript)
            for decision in own:
                if any(start < decision.time <= end for start, end in periods):
                    log.forget(decision.id)

    def _compose(self, *, saving: bool) -> str:
        conversation = self._event.conversation()
        if conversation.is_duplicate_event("end of turn", self._event.hook_name):
            return ""
        ledgers = OpenItems(conversation, self._event.projects, self._change, self._warns_of_claims)
        findings, waiting = self._read_turn(conversation, ledgers.items)
        conversation.waiting_question = waiting or conversation.waiting_question
        # A turn without a last message may have ended on a call of a question tool that does not wait.
        awaited = waiting if self._event.host.last_message(self._event.payload) else conversation.waiting_question
        warned_of = set(conversation.warned_of)
        new = _without_the_awaited([item for item in ledgers.items if item.key not in warned_of], awaited)
        lines = ledgers.errors + _lines(findings, new)

        new_keys = {item.key for item in new}
        conversation.warned_of = [item.key for item in ledgers.items if item.key in warned_of or item.key in new_keys]
        conversation.reminded_of = [key for key in conversation.reminded_of if key not in new_keys]
        conversation.findings = [*conversation.findings, *map(str, findings)][-_KEPT_FINDINGS:]
        conversation.started_at = conversation.started_at or now()
        if saving:
            ledgers.remember_claims(new)
            conversation.save()

        earlier = self._earlier_answer(waiting)
        shown = [f"askgate: {line}" for line in lines[: _MOST_LINES - len(earlier)]]
        if more := len(lines) - len(shown):
            shown.append(f"askgate: {more} more: `askgate clarify list --all`")
        return "\n".join([*earlier, *shown])

    def _read_turn(self, conversation: ConversationState, items: list[OpenItem]) -> tuple[list[TranscriptFinding], str]:
        """The findings in the transcript, and the question that the turn waits on."""
        host, payload = self._event.host, self._event.payload
        if not host.follows_turns:
            return [], ""
        findings, waiting, last_message = [], "", host.last_message(payload)
        if transcript := host.transcript(payload):
            from askgate.sensor.hooks.turn import read_turn

            turn = read_turn(host.name, transcript, conversation.bookmark, last_message)
            findings, waiting, conversation.bookmark = turn.findings, turn.waiting, turn.bookmark
            if turn.may_be_rewound:
                self._rewound_transcript = str(transcript)
        if last_message and not waiting:  # The host may not have written it to the transcript yet.
            from askgate.prose import ending_of, question_waited_on

            if not items:
                return findings, question_waited_on(last_message) or ""
            ending = ending_of(last_message)
            # An offer counts only if the agent has entered it in a ledger.
            if ending.kind == "waits" or _without_the_awaited(items, ending.question) != items:
                waiting = ending.question
        return findings, waiting

    def _earlier_answer(self, waiting: str) -> list[str]:
        project = self._event.projects[0]
        if not waiting or not os.path.isdir(decisions_folder(project)):
            return []
        from askgate.prose import split_questions
        from askgate.sensor.hooks.recall import for_the_user

        log = DecisionLog(project)
        lines = (for_the_user(log, question) for question in split_questions(waiting)[:2] if log.is_kept())
        return [line for line in lines if line][:1]


def _without_the_awaited(items: list[OpenItem], waiting: str) -> list[OpenItem]:
    """The items without the question that the turn ended on. A user who ignores that one is warned later."""
    if not (items and waiting):
        return items
    from askgate.prose import same_question, split_questions

    asked = {waiting, *split_questions(waiting)}
    awaited = [item for item in items[:20] if any(same_question(item.entry["question"], text) for text in asked)]
    return [item for item in items if item not in awaited or is_claimed(item.entry)]


def _lines(findings: list[TranscriptFinding], items: list[OpenItem]) -> list[str]:
    """The warnings. A question that is both a finding and open in a ledger gets one."""
    lines, rest = [], list(items)
    for finding in findings:
        same = next((item for item in rest if item.entry["question"].split() == finding.text.split()), None)
        if same:
            rest.remove(same)
        lines.append(one_line(finding.line(describe(same.entry) if same else one_line(finding.text, 200)), 300))
    for item in rest:
        state = "answered by the agent" if is_claimed(item.entry) else "still open"
        lines.append(f"{state}: {describe(item.entry)}")
    return lines
