"""What an agent can stop for, and what it can be told.

These are named tuples because `askgate answer` starts for every gate and `dataclasses` is slow to import.
"""

from typing import Any, Literal, NamedTuple

from askgate.gates.question_tool import Option as Option
from askgate.gates.question_tool import Question as Question

Json = dict[str, Any]
Source = Literal["scripted", "policy", "external", "llm", "human", "user", "first", "replay"]

WEB_FETCH = "WebFetch"


class QuestionGate(NamedTuple):
    id: str
    questions: tuple[Question, ...]
    prose: bool = False
    ending: Literal["waits", "offers", "none"] = "waits"  # Of the turn, for prose.


class PermissionGate(NamedTuple):
    id: str
    tool: str
    input: Json
    reason: str = ""  # Why a person must decide, such as a hook's reason. The policy then never allows it.


class DialogGate(NamedTuple):
    id: str
    dialog_kind: str
    payload: Json


class ElicitGate(NamedTuple):
    id: str
    server: str
    prompt: str
    schema: Json
    url: str | None = None


Gate = QuestionGate | PermissionGate | DialogGate | ElicitGate


class Pick(NamedTuple):
    """An offered label, or the user's own words."""

    text: str
    own_words: bool = False


class QuestionAnswer(NamedTuple):
    picks: dict[str, tuple[Pick, ...]]  # By exact question text.

    def joined(self) -> dict[str, str]:
        """The answers in the form that agents take. Use it only to send an answer: a label can itself hold a comma."""
        return {question: ", ".join(pick.text for pick in picks) for question, picks in self.picks.items()}


class EndConversation(NamedTuple):
    """The choice to leave a prose question unanswered, and end the run."""


def picks_in(question: Question, answer: str) -> list[Pick]:
    """What an answer picks. Hosts join several picks with a comma, which a label can have too."""
    if answer in question.labels:
        return [Pick(answer)]
    picks, rest = [], f"{answer}, "
    longest_first = sorted(question.labels, key=len, reverse=True) if question.multi_select else []
    while label := next((label for label in longest_first if rest.startswith(f"{label}, ")), None):
        longest_first.remove(label)
        picks.append(Pick(label))
        rest = rest.removeprefix(f"{label}, ")
    return [Pick(answer, own_words=True)] if rest else picks


class PermissionAnswer(NamedTuple):
    allow: bool
    message: str | None = None
    updated_input: Json | None = None
    grant: Literal["once", "domain"] | None = None


class DialogAnswer(NamedTuple):
    ok: bool
    choice: Any = None


class ElicitAnswer(NamedTuple):
    action: Literal["accept", "decline", "cancel"]
    content: Json | None = None


Answer = QuestionAnswer | EndConversation | PermissionAnswer | DialogAnswer | ElicitAnswer
