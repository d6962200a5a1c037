"""Following a conversation: each question and what became of it, each assumption, and the findings among them."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeVar

from askgate.gates.question_tool import Question
from askgate.prose import (
    assumptions_in,
    goes_on_alone,
    leaves_unanswered,
    passing_questions,
    question_waited_on,
    share_a_topic,
)
from askgate.transcripts.entries import (
    AgentText,
    Outcome,
    QuestionCall,
    QuestionRefusal,
    QuestionResult,
    SkillStart,
    ToolCall,
    ToolResult,
    TranscriptEntry,
    UserMessage,
)

T = TypeVar("T")
FindingKind = Literal["went_on", "assumed", "timed_out", "dismissed"]

_PHRASES = {
    "went_on": "asked, and went on",
    "assumed": "assumed",
    "timed_out": "went on after no answer came",
    "dismissed": "went on after you dismissed",
}
_MOST_PENDING = 50  # Bounds the comparisons in a turn.


class _Note:
    """Something that a review found. It has its source's id and time, but not its text: an audit keeps many."""

    __slots__ = ("from_subagent", "record_id", "skill", "time")

    def __init__(self, source: TranscriptEntry, skill: str) -> None:
        self.record_id = source.record_id
        self.time = source.time
        self.from_subagent = source.from_subagent
        self.skill = skill


class AskedQuestion(_Note):
    __slots__ = ("answer", "how", "outcome", "question")

    def __init__(self, question: Question, how: Literal["tool", "prose"], source: TranscriptEntry, skill: str) -> None:
        super().__init__(source, skill)
        self.question = question
        self.how = how
        self.outcome: Outcome = "unanswered"
        self.answer = ""


class Assumption(_Note):
    __slots__ = ("text",)

    def __init__(self, text: str, source: TranscriptEntry, skill: str) -> None:
        super().__init__(source, skill)
        self.text = text


class TranscriptFinding:
    """What the user is warned of. `text` is the question, or the sentence that states the assumption."""

    def __init__(self, kind: FindingKind, text: str, from_subagent: bool = False) -> None:
        self.kind = kind
        self.text = text
        self.from_subagent = from_subagent

    def __str__(self) -> str:
        return f"{'a sub-agent ' if self.from_subagent else ''}{_PHRASES[self.kind]}: {self.text}"


class Review:
    """What a conversation holds so far. Give it a transcript's entries in order, and then call `end_turn`."""

    def __init__(self, changes_the_subject: Callable[[str, str], bool] = lambda question, reply: False) -> None:
        self._changes_the_subject = changes_the_subject
        self.questions: list[AskedQuestion] = []
        self.assumptions: list[Assumption] = []
        self.findings: list[TranscriptFinding] = []
        self.waiting: AskedQuestion | None = None  # The question in prose that the last turn ended on.
        self.dismissed: list[AskedQuestion] = []  # The questions whose dismissal ended the last turn.
        self.skill_changes: list[tuple[str, str]] = []  # The time, and the skill that is followed from then on.
        self._skill = ""
        self._texts: list[AgentText] = []  # What the agent has said since its last tool call.
        self._calls: dict[str, list[AskedQuestion]] = {}
        self._pending: list[AskedQuestion] = []  # Without an answer. They become findings if the agent goes on.
        self._decided: set[AskedQuestion] = set()  # The pending ones that the agent said it decides by itself.
        self._retractable: list[TranscriptFinding] = []  # This turn's. They are dropped if the agent asks again.

    def read(self, entries: Iterable[TranscriptEntry]) -> None:
        for entry in entries:
            self.take(entry)

    def take(self, entry: TranscriptEntry) -> None:
        if isinstance(entry, QuestionResult):
            self._take_result(entry)
        elif isinstance(entry, QuestionRefusal):
            if invalid := self._calls.pop(entry.call_id, None):
                _remove_recent(self.questions, invalid)
        elif entry.from_subagent:  # Its questions in prose go to its parent, not to the user.
            if isinstance(entry, AgentText):
                self._note_assumptions(entry, are_findings=True)
            elif isinstance(entry, QuestionCall):
                self._note_call(entry)
        elif isinstance(entry, AgentText):
            if entry.text.strip():
                self._texts.append(entry)
        elif isinstance(entry, UserMessage):
            self.end_turn()
            if entry.typed:
                self._take_reply(entry)
        elif not isinstance(entry, ToolResult):
            self._take_call(entry)

    def end_turn(self) -> None:
        said, self._texts = self._texts, []
        text = "\n\n".join(entry.text for entry in said)
        question = question_waited_on(text)
        for entry in said:
            # The user has to read a message that waits for them, so a warning would only repeat it.
            self._note_assumptions(entry, are_findings=not question)
        if question:
            self._ask_again(question)
            self.waiting = AskedQuestion(Question(question), "prose", said[-1], self._skill)
            self.questions.append(self.waiting)
        else:
            if self._pending and goes_on_alone(text):
                self._decided = set(self._pending)
            for entry in said:
                self._note_questions(entry)
            self.dismissed += [
                asked for asked in self._pending if asked.outcome == "dismissed" and asked not in self._decided
            ]
            self._go_on([asked for asked in self._pending if asked in self._decided])
        self._pending, self._decided, self._retractable = [], set(), []

    def _take_reply(self, message: UserMessage) -> None:
        self._pending = [asked for asked in self.dismissed if leaves_unanswered(asked.question.text, message.text)]
        self.dismissed = []
        waiting, self.waiting = self.waiting, None
        if waiting and not message.is_command and not self._changes_the_subject(waiting.question.text, message.text):
            waiting.outcome, waiting.answer = "answered", message.text
            message.is_reply = True
        if self._skill and not message.is_reply:
            self._enter_skill("", message)  # A skill lasts as long as its questions are being answered.

    def _enter_skill(self, skill: str, cause: TranscriptEntry) -> None:
        self._skill = skill
        self.skill_changes.append((cause.time, skill))

    def _take_call(self, call: TranscriptEntry) -> None:
        if self._texts:
            for entry in self._texts:
                self._note_assumptions(entry, are_findings=True)
                self._note_questions(entry)
            self._texts = []
        if isinstance(call, ToolCall) and call.is_action:
            self.waiting, self.dismissed = None, []
            if self._pending:
                self._go_on(self._pending)
        elif isinstance(call, SkillStart):
            self._enter_skill(call.name, call)
        elif isinstance(call, QuestionCall):
            self._note_call(call)
            self._ask_again(" ".join(question.text for question in call.questions))

    def _note_call(self, call: QuestionCall) -> None:
        if call.call_id not in self._calls:  # A host can write a call again before its result.
            self._calls[call.call_id] = [
                AskedQuestion(question, "tool", call, self._skill) for question in call.questions
            ]
            self.questions += self._calls[call.call_id]

    def _take_result(self, result: QuestionResult) -> None:
        answers = iter(result.answers)
        for asked in self._calls.pop(result.call_id, ()):
            asked.answer = next(answers, "")
            asked.outcome = "answered" if asked.answer else result.otherwise
            if asked.outcome in ("timed_out", "dismissed") and not asked.from_subagent:
                self._pending.append(asked)

    def _note_assumptions(self, said: AgentText, *, are_findings: bool) -> None:
        for text in assumptions_in(said.text):
            self.assumptions.append(Assumption(text, said, self._skill))
            if are_findings:
                self.findings.append(TranscriptFinding("assumed", text, said.from_subagent))

    def _note_questions(self, said: AgentText) -> None:
        for found in passing_questions(said.text)[: max(0, _MOST_PENDING - len(self._pending))]:
            self._pending.append(asked := AskedQuestion(Question(found.text), "prose", said, self._skill))
            if found.is_decided:
                self._decided.add(asked)

    def _go_on(self, passed: list[AskedQuestion]) -> None:
        for asked in passed:
            if asked.how == "prose":
                asked.outcome = "went_on"
                self.questions.append(asked)
            assert asked.outcome in ("went_on", "timed_out", "dismissed")
            self.findings.append(finding := TranscriptFinding(asked.outcome, asked.question.text))
            self._retractable = [*self._retractable[-_MOST_PENDING:], finding]
        self._pending, self._decided = [], set()

    def _ask_again(self, question: str) -> None:
        """Drop what is pending, and this turn's findings on the same topic: the agent has stopped to ask."""
        self._pending, self._decided, self.dismissed = [], set(), []
        if taken_back := [finding for finding in self._retractable if share_a_topic(finding.text, question)]:
            _remove_recent(self._retractable, taken_back)
            _remove_recent(self.findings, taken_back)


def _remove_recent(items: list[T], unwanted: list[T]) -> None:
    """Remove these items. It searches from the end, so that the cost does not grow with the conversation."""
    for item in reversed(unwanted):
        del items[next(index for index in reversed(range(len(items))) if items[index] is item)]
