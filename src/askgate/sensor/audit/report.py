"""An audit's report: the outcomes, assumptions and repeated questions of each skill."""

from collections import Counter, defaultdict

import msgspec

from askgate.prose import keywords, same_question
from askgate.sensor.audit.conversations import History, PastConversation
from askgate.sensor.review import AskedQuestion
from askgate.support.text import count, one_line

OUTCOMES = {
    "answered": "answered",
    "dismissed": "dismissed",
    "timed_out": "timed out",
    "unanswered": "unanswered",
    "went_on": "went on",
}
_MOST_COMPARED = 10  # Bounds the comparisons among texts that have the same meaningful words.
_MOST_LINES = 5  # Of each list, in a terminal.


class RepeatedQuestion(msgspec.Struct):
    question: str
    times: int
    answers: dict[str, int]  # The commonest first.


class SkillSummary(msgspec.Struct):
    skill: str | None  # None stands for all that happened outside a skill.
    conversations: int
    questions: int
    outcomes: dict[str, int]
    assumptions: int
    repeated: list[RepeatedQuestion]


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


def _repeated(questions: list[AskedQuestion]) -> list[RepeatedQuestion]:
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
        RepeatedQuestion(text, len(times), dict(Counter(asked.answer for asked in times if asked.answer).most_common()))
        for text, times in groups.items()
        if len(times) > 1
    ]
    return sorted(repeated, key=lambda group: -group.times)


def _first_line(text: str) -> str:
    """The question alone. One in prose has its choices on the lines below."""
    return text.partition("\n")[0][:500]


class Report:
    outcome_names = OUTCOMES  # For the HTML template.

    def __init__(self, history: History) -> None:
        self.history = history
        self.skills = [(skill, skill.summary()) for skill in by_skill(history.conversations)]
        self.summaries = [summary for _, summary in self.skills]
        self.outcomes = {name: sum(summary.outcomes[name] for summary in self.summaries) for name in OUTCOMES}
        self.assumptions = sum(summary.assumptions for summary in self.summaries)

    @property
    def headline(self) -> str:
        asked = f"{count(sum(self.outcomes.values()), 'question')} and {count(self.assumptions, 'assumption')}"
        return f"{asked} in {count(len(self.history.conversations), 'conversation')}"

    @property
    def gaps(self) -> list[str]:
        """A line for each part of the transcripts that could not be read."""
        skipped = self.history.unknown_lines
        gaps = [f"Cannot read {one_line(problem, 300)}" for problem in self.history.unreadable]
        return [*gaps, f"Skipped {count(skipped, 'unknown line')}."] if skipped else gaps

    def text(self) -> str:
        blocks = [[self.headline, *_outcome_line(self.outcomes)], *(_skill_lines(*pair) for pair in self.skills)]
        return "\n\n".join("\n".join(lines) for lines in [*blocks, self.gaps] if lines)


def _outcome_line(outcomes: dict[str, int]) -> list[str]:
    parts = [f"{number} {OUTCOMES[name]}" for name, number in outcomes.items() if number]
    return [f"  {', '.join(parts)}"] if parts else []


def _skill_lines(skill: SkillReport, summary: SkillSummary) -> list[str]:
    asked = f"{count(summary.questions, 'question')} in {count(summary.conversations, 'conversation')}"
    without_answer = [
        f"{OUTCOMES[asked.outcome]}: {one_line(asked.question.text, 100)}" for asked in skill.without_answer
    ]
    return [
        f"{one_line(skill.title)}: {asked}",
        *_outcome_line(summary.outcomes),
        *_listed("Keeps asking", [_repeated_line(repeated) for repeated in summary.repeated]),
        *_listed("Got no answer", without_answer),
        *_listed("Assumed", [one_line(text, 110) for text in reversed(skill.assumptions)]),
    ]


def _repeated_line(repeated: RepeatedQuestion) -> str:
    answers = ", ".join(f"{one_line(answer, 30)} ({times})" for answer, times in list(repeated.answers.items())[:3])
    return f"{repeated.times}× {one_line(repeated.question, 70)}" + (f" → {answers}" if answers else "")


def _listed(heading: str, lines: list[str]) -> list[str]:
    lines = list(dict.fromkeys(lines))
    shown = lines[:_MOST_LINES]
    if rest := len(lines) - len(shown):
        shown.append(f"… and {rest} more, which --html shows")
    return [f"  {heading}:", *(f"    {line}" for line in shown)] if lines else []
