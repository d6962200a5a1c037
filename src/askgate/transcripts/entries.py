"""What happens in a conversation, in the same words for every host."""

from collections.abc import Sequence
from typing import Any, Literal

from askgate.gates.question_tool import Question
from askgate.transcripts.tools import deed_of, only_looks

Outcome = Literal["answered", "dismissed", "timed_out", "unanswered", "went_on"]
_INFINITIVES = {"ran": "run", "edited": "edit", "called": "call"}


class TranscriptEntry:
    record_id = ""  # The same in every copy of the record, such as a fork's.
    time = ""  # ISO 8601, in UTC.
    line = 0  # In the file, from 1. In a database, the number of the message in its conversation.
    from_subagent = False


class UserMessage(TranscriptEntry):
    """A message in the user's role. If no person `typed` it, it is a notification, a summary or the like."""

    def __init__(self, text: str, *, typed: bool, is_reply: bool = False) -> None:
        self.text = text
        self.typed = typed
        self.is_reply = is_reply  # Whether it answers a question. For one in prose, the review sets this.

    @property
    def is_command(self) -> bool:
        """Whether it is a command such as `/review 12`, and not a path."""
        return self.text.startswith("/") and not any(mark in self.text.split()[0][1:] for mark in "/.")


class AgentText(TranscriptEntry):
    def __init__(self, text: str) -> None:
        self.text = text


class SkillStart(TranscriptEntry):
    def __init__(self, name: str) -> None:
        self.name = name


class ToolCall(TranscriptEntry):
    """A call under the host's own name for the tool. `command` is what it runs in a shell, if it does."""

    def __init__(self, call_id: str, name: str, tool_input: object, command: str = "") -> None:
        self.call_id = call_id
        self.name = name
        self.input: dict[str, Any] = tool_input if isinstance(tool_input, dict) else {"input": tool_input}
        self.command = command

    @property
    def is_action(self) -> bool:
        """Whether it may change something."""
        return not only_looks(self.name, self.command, self.input)

    @property
    def gravity(self) -> int:
        """How much it is likely to change, from 0 for nothing."""
        from askgate.transcripts.effects import gravity_of_command, gravity_of_tool

        if not self.is_action:
            return 0
        return gravity_of_command(self.command) if self.command else gravity_of_tool(self.name)

    @property
    def attempt(self) -> str:
        """What it would have done, such as `tried to run: rm shop.db`."""
        verb, _, target = self.deed.partition(":")
        return f"tried to {_INFINITIVES[verb]}:{target}"

    @property
    def deed(self) -> str:
        """What it does, such as `ran: rm shop.db`."""
        return deed_of(self.name, self.command, self.input)


class QuestionCall(ToolCall):
    def __init__(self, call_id: str, name: str, tool_input: object, questions: list[Question]) -> None:
        super().__init__(call_id, name, tool_input)
        self.questions = questions

    @property
    def is_action(self) -> bool:
        return False


class ToolResult(TranscriptEntry):
    def __init__(self, call_id: str, text: str, *, is_error: bool = False) -> None:
        self.call_id = call_id
        self.text = text
        self.is_error = is_error


class ToolDenial(ToolResult):
    """The result of a call that did nothing: a rule, a hook or the host stopped it."""

    def __init__(self, call_id: str, text: str) -> None:
        super().__init__(call_id, text, is_error=True)


class ToolRejection(ToolDenial):
    """The user's refusal to let a call run. `instructions` is what they typed with it."""

    def __init__(self, call_id: str, text: str, instructions: str = "") -> None:
        super().__init__(call_id, text)
        self.instructions = instructions


class QuestionResult(ToolResult):
    """The answers, in the order of the questions. A question without one has the outcome `otherwise`."""

    def __init__(self, call_id: str, text: str, answers: Sequence[str] = (), otherwise: Outcome = "unanswered") -> None:
        super().__init__(call_id, text, is_error=not any(answers))
        self.answers = answers
        self.otherwise = otherwise


class QuestionRefusal(ToolResult):
    """The host's refusal of a call of the question tool, which the user therefore never saw."""

    def __init__(self, call_id: str, text: str) -> None:
        super().__init__(call_id, text, is_error=True)
