"""What an audit shows: the outcomes, assumptions and repeated questions of each skill."""

from collections import Counter, defaultdict

import msgspec

from askgate.prose import keywords, same_question
from askgate.sensor.audit.conversations import PastConversation
from askgate.sensor.review import AskedQuestion

OUTCOMES = {
    "answered": "answered",
    "dismissed": "dismissed",
    "timed_out": "timed out",
    "unanswered": "unanswered",
    "went_on": "went on",
}
_MOST_COMPARED = 10  # Bounds the comparisons among texts that have the same meaningful words.


class Repeated(msgspec.Struct):
    question: str
    times: int
    answers: dict[str, int]  # The commonest first.


class SkillSummary(msgspec.Struct):
    skill: str | None  # None stands for all that happened outside a skill.
    conversations: int
    questions: int
    outcomes: dict[str, int]
    assumptions: int
    repeated: list[Repeated]


class SkillReport:
    def __init__(self, skill: str) -> None:
        self.skill = skill
        self.conversations: set[PastConversation] = set()
        self.questions: list[AskedQuestion] = []
        self.assumptions: list[str] = []

    @property
    def title(self) -> str:
        return self.skill or "(no skill)"

    @property
    def without_answer(self) -> list[AskedQuestion]:
        """The latest first."""
        return [asked for asked in reversed(self.questions) if asked.outcome != "answered"]

    def summary(self) -> SkillSummary:
        outcomes = Counter(str(asked.outcome) for asked in self.questions)
        return SkillSummary(
            skill=self.skill or None,
            conversations=len(self.conversations),
            questions=len(self.questions),
            outcomes={outcome: outcomes[outcome] for outcome in OUTCOMES},
            assumptions=len(self.assumptions),
            repeated=_repeated(self.questions),
        )


def by_skill(conversations: list[PastConversation]) -> list[SkillReport]:
    """The skill that asked most comes first, and what happened outside any skill last."""
    reports: dict[str, SkillReport] = {}

    def report_of(skill: str, conversation: PastConversation) -> SkillReport:
        if skill not in reports:
            reports[skill] = SkillReport(skill)
        reports[skill].conversations.add(conversation)
        return reports[skill]

    for conversation in conversations:
        for skill in {skill for _, skill in conversation.skill_changes if skill} or {""}:
            report_of(skill, conversation)
        for asked in conversation.questions:
            report_of(asked.skill, conversation).questions.append(asked)
        for assumption in conversation.assumptions.values():
            report_of(conversation.skill_of(assumption), conversation).assumptions.append(assumption.text)
    return sorted(reports.values(), key=lambda report: (not report.skill, -len(report.questions), report.skill))


def _repeated(questions: list[AskedQuestion]) -> list[Repeated]:
    by_text = defaultdict(list)
    for asked in questions:
        by_text[asked.question.text].append(asked)
    groups: dict[str, list[AskedQuestion]] = {}
    by_words: dict[int, list[str]] = defaultdict(list)  # Only texts that ask with the same words are compared.
    for text, times in by_text.items():
        alike = by_words[hash(keywords(_first_line(text)))]
        first = next((other for other in alike[:_MOST_COMPARED] if same_question(text, other)), text)
        if first == text:
            alike.append(text)
        groups.setdefault(first, []).extend(times)
    repeated = [
        Repeated(text, len(times), dict(Counter(asked.answer for asked in times if asked.answer).most_common()))
        for text, times in groups.items()
        if len(times) > 1
    ]
    return sorted(repeated, key=lambda group: -group.times)


def _first_line(text: str) -> str:
    """A question in prose has its choices on the lines below."""
    return text.partition("\n")[0][:500]
