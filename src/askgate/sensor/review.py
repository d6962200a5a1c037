"""Following a conversation: each question and what became of it, each assumption, and the findings among them."""

from collections.abc import Iterable
from typing import Literal, TypeVar

from askgate.gates.question_tool import Question
from askgate.prose import (
    assumptions_in,
    ending_of,
    goes_on_alone,
    leaves_unanswered,
    passing_questions,
    question_waited_on,
    sets_aside,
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
    ToolDenial,
    ToolRejection,
    ToolResult,
    TranscriptEntry,
    UserMessage,
)

T = TypeVar("T")
FindingKind = Literal["went_on", "assumed", "timed_out", "dismissed"]

_PHRASES = {
    "assumed": "assumed",
    "timed_out": "went on after no answer came",
    "dismissed": "went on after you dismissed",
}
_MOST_PENDING = 50  # Bounds the comparisons in a turn.
_MOST_CHANGES = 200


class _Note:
    """Something that a review found. It has its source's id and time, but not its text: an audit keeps many."""

    __slots__ = ("from_subagent", "record_id", "skill", "time")

    def __init__(self, source: TranscriptEntry, skill: str) -> None:
        self.record_id = source.record_id
        self.time = source.time
        self.from_subagent = source.from_subagent
        self.skill = skill


class AskedQuestion(_Note):
    __slots__ = ("answer", "how", "outcome", "question", "then")

    def __init__(self, question: Question, how: Literal["tool", "prose"], source: TranscriptEntry, skill: str) -> None:
        super().__init__(source, skill)
        self.question = question
        self.how = how
        self.outcome: Outcome = "unanswered"
        self.answer = ""
        self.then = ""  # What the agent did without an answer, such as `ran: rm shop.db`.


class Assumption(_Note):
    __slots__ = ("text",)

    def __init__(self, text: str, source: TranscriptEntry, skill: str) -> None:
        super().__init__(source, skill)
        self.text = text


class TranscriptFinding:
    """What the user is warned of. `text` is the question, or the sentence that states the assumption."""

    def __init__(self, kind: FindingKind, text: str, from_subagent: bool = False, then: str = "") -> None:
        self.kind = kind
        self.then = then
        self.text = text
        self.from_subagent = from_subagent

    def __str__(self) -> str:
        return self.line(self.text)

    def line(self, subject: str) -> str:
        """The warning, with `subject` in the place of its text."""
        opening = f'asked "{subject}"' if self.kind == "went_on" else f"{_PHRASES[self.kind]}: {subject}"
        ending = f"{',' if self.kind == 'went_on' else ' It'} then {self.then}" if self.then else ""
        return f"{'a sub-agent ' if self.from_subagent else ''}{opening}{ending}"


class Review:
    """What a conversation holds so far. Give it a transcript's entries in order, and then call `end_turn`."""

    def __init__(self) -> None:
        self.questions: list[AskedQuestion] = []
        self.assumptions: list[Assumption] = []
        self.findings: list[TranscriptFinding] = []
        self.waiting: AskedQuestion | None = None  # The question in prose that the last turn ended on.
        self.dismissed: list[AskedQuestion] = []  # The questions whose dismissal ended the last turn.
        self.skill_changes: list[tuple[str, str]] = []  # The time, and the skill that is followed from then on.
        self._skill = ""
        self._is_guess = False  # Whether the rules are unsure that `waiting` waits.
        self._texts: list[AgentText] = []  # What the agent has said since its last tool call.
        self._calls: dict[str, list[AskedQuestion]] = {}
        self._pending: list[AskedQuestion] = []  # Without an answer. They become findings if the agent goes on.
        self._decided: set[AskedQuestion] = set()  # The pending ones that the agent said it decides by itself.
        # This turn's findings about questions, each with its question and the place in `_changes` of what followed.
        self._retractable: list[tuple[TranscriptFinding, AskedQuestion, int]] = []
        self._changes: list[tuple[int, ToolCall]] = []  # This turn's since the first finding, each with its gravity.

    def read(self, entries: Iterable[TranscriptEntry]) -> None:
        for entry in entries:
            self.take(entry)

    def take(self, entry: TranscriptEntry) -> None:
        if isinstance(entry, QuestionResult):
            self._take_result(entry)
        elif isinstance(entry, QuestionRefusal):
            if invalid := self._calls.pop(entry.call_id, None):
                _remove_recent(self.questions, invalid)
        elif isinstance(entry, ToolDenial):
            self._take_denial(entry)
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
            self._is_guess = not ending_of(text).is_sure  # It may be an offer, so it counts only once it is answered.
            if not self._is_guess:
                self.questions.append(self.waiting)
        else:
            if self._pending and goes_on_alone(text):
                self._decided = set(self._pending)
            for entry in said:
                self._note_questions(entry)
            self.dismissed += [
                asked for asked in self._pending if asked.outcome == "dismissed" and asked not in self._decided
            ]
            self._go_on([asked for asked in self._pending if asked in self._decided], "chose by itself")
        self._pending, self._decided, self._retractable, self._changes = [], set(), [], []

    def _take_reply(self, message: UserMessage) -> None:
        self._pending = [asked for asked in self.dismissed if leaves_unanswered(asked.question.text, message.text)]
        self.dismissed = []
        waiting, self.waiting = self.waiting, None
        if waiting and not message.is_command and not sets_aside(message.text):
            waiting.outcome, waiting.answer = "answered", message.text
            message.is_reply = True
            if self._is_guess:
                self.questions.append(waiting)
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
            if (self._pending or self._retractable) and (gravity := call.gravity):
                self._go_on(self._pending, call.deed)
                if len(self._changes) < _MOST_CHANGES:
                    self._changes.append((gravity, call))
                    self._name_the_gravest()
        elif isinstance(call, SkillStart):
            self._enter_skill(call.name, call)
        elif isinstance(call, QuestionCall):
            self._note_call(call)
            self._ask_again(" ".join(question.text for question in call.questions))

    def _take_denial(self, denial: ToolDenial) -> None:
        """Take back a call that did nothing. Unless it was the user who refused it, the question is still open."""
        self._changes = [(0 if call.call_id == denial.call_id else gravity, call) for gravity, call in self._changes]
        for finding, asked, start in self._retractable[::-1]:
            if self._changes[start:] and not any(gravity for gravity, _ in self._changes[start:]):
                self._retract(finding, asked, start)
                if not isinstance(denial, ToolRejection):
                    self._pending.insert(0, asked)
        self._name_the_gravest()

    def _name_the_gravest(self) -> None:
        for finding, asked, start in self._retractable:
            if changes := self._changes[start:]:
                finding.then = asked.then = max(changes, key=lambda change: change[0])[1].deed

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

    def _go_on(self, passed: list[AskedQuestion], then: str) -> None:
        for asked in passed:
            asked.then = then
            if asked.how == "prose":
                asked.outcome = "went_on"
                self.questions.append(asked)
            assert asked.outcome in ("went_on", "timed_out", "dismissed")
            self.findings.append(finding := TranscriptFinding(asked.outcome, asked.question.text, then=then))
            self._retractable = [*self._retractable[-_MOST_PENDING:], (finding, asked, len(self._changes))]
        self._pending, self._decided = [], set()

    def _ask_again(self, question: str) -> None:
        """Drop what is pending, and this turn's findings on the same topic: the agent has stopped to ask."""
        self._pending, self._decided, self.dismissed = [], set(), []
        for finding, asked, start in self._retractable[::-1]:
            if share_a_topic(finding.text, question):
                self._retract(finding, asked, start)

    def _retract(self, finding: TranscriptFinding, asked: AskedQuestion, start: int) -> None:
        self._retractable.remove((finding, asked, start))
        _remove_recent(self.findings, [finding])
        _remove_recent(self.questions, [asked] if asked.how == "prose" else [])
        asked.then = ""


def _remove_recent(items: list[T], unwanted: list[T]) -> None:
    """Remove these items. It searches from the end, so that the cost does not grow with the conversation."""
    for item in reversed(unwanted):
        del items[next(index for index in reversed(range(len(items))) if items[index] is item)]
