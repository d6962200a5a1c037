"""An audit's report: what cost the user most, and then each skill's questions."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import msgspec

from askgate.prose import keywords, names_its_subject, same_question
from askgate.sensor.audit.conversations import History, PastConversation
from askgate.sensor.review import AskedQuestion
from askgate.support.redaction import for_sharing
from askgate.support.text import count, one_line, printable

OUTCOMES = {
    "answered": "answered",
    "dismissed": "dismissed",
    "timed_out": "timed out",
    "unanswered": "unanswered",
    "went_on": "went on",
}
_MOST_COMPARED = 10  # Bounds the comparisons among texts that have the same meaningful words.
_MOST_SHOWN = 3  # Of each list, so that the text fits two screens.
_HEADINGS = ("Asked, and went on", "You corrected", "Assumed", "Timed out")  # The costliest first.


class Incident(NamedTuple):
    """Something that may have cost the user, and the way back to it."""

    time: str
    skill: str
    text: str
    detail: str
    commands: list[str]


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
    def extent(self) -> str:
        """How many questions it asked, and in how many of its conversations."""
        asking = sum(any(asked.skill == self.skill for asked in found.questions) for found in self.conversations)
        some = f"{asking} of " if asking < len(self.conversations) else ""
        return f"{count(len(self.questions), 'question')} in {some}{count(len(self.conversations), 'conversation')}"

    @property
    def without_answer(self) -> list[AskedQuestion]:
        """The latest first."""
        return [asked for asked in reversed(self.questions) if asked.outcome != "answered"]

    @cached_property
    def repeats(self) -> list[list[AskedQuestion]]:
        """Each time that it asked the same, the commonest question first. In prose, only a skill's questions count."""
        return _repeats([asked for asked in self.questions if asked.how == "tool" or self.skill])

    def summary(self) -> SkillSummary:
        outcomes = Counter(str(asked.outcome) for asked in self.questions)
        return SkillSummary(
            skill=self.skill or None,
            conversations=len(self.conversations),
            questions=len(self.questions),
            outcomes={outcome: outcomes[outcome] for outcome in OUTCOMES},
            assumptions=len(self.assumptions),
            repeated=[_summed_up(times) for times in self.repeats],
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


def _repeats(questions: list[AskedQuestion]) -> list[list[AskedQuestion]]:
    by_text = defaultdict(list)
    for asked in questions:
        by_text[asked.question.text].append(asked)
    groups: dict[tuple[str, ...], list[AskedQuestion]] = defaultdict(list)
    by_words: dict[int, list[str]] = defaultdict(list)  # Only texts that ask with the same words are compared.
    for text, times in by_text.items():
        if not names_its_subject(text):  # "Which one?" is the same question only with the same options.
            for asked in (asked for asked in times if asked.question.labels):
                groups[text, *sorted(asked.question.labels)].append(asked)
            continue
        alike = by_words[hash(keywords(_first_line(text)))]
        first = next((other for other in alike[:_MOST_COMPARED] if same_question(text, other)), text)
        if first == text:
            alike.append(text)
        groups[first,] += times
    return sorted((times for times in groups.values() if len(times) > 1), key=len, reverse=True)


def _summed_up(times: list[AskedQuestion]) -> RepeatedQuestion:
    answers = Counter(asked.answer for asked in times if asked.answer)
    return RepeatedQuestion(times[0].question.text, len(times), dict(answers.most_common()))


def _first_line(text: str) -> str:
    """The question alone. One in prose has its choices on the lines below."""
    return text.partition("\n")[0][:500]


def _incidents(conversation: PastConversation) -> Iterator[tuple[str, Incident]]:
    """Each with its heading."""
    went_on, corrected, assumed, timed_out = _HEADINGS
    resume = [conversation.resume_command]
    for asked in conversation.questions:
        if asked.then or asked.outcome == "timed_out":
            detail = f"then {asked.then}" if asked.then else ""
            incident = Incident(asked.time, asked.skill, asked.question.text, detail, resume)
            yield timed_out if asked.outcome == "timed_out" else went_on, incident
    for found in conversation.corrections:
        draft = found.draft_command(conversation.path, conversation.id if conversation.host == "opencode" else None)
        skill = conversation.skill_before(found.time)
        yield corrected, Incident(found.time, skill, found.said, f"after: {found.after}", [*resume, draft])
    for assumption in conversation.assumptions.values():
        yield assumed, Incident(assumption.time, conversation.skill_of(assumption), assumption.text, "", resume)


class Report:
    outcome_names = OUTCOMES  # For the HTML template.

    def __init__(self, history: History) -> None:
        self.history = history
        skills = [(skill, skill.summary()) for skill in by_skill(history.conversations)]
        self.summaries = [summary for _, summary in skills]
        self.skills = [(skill, summary) for skill, summary in skills if skill.questions]
        self.outcomes = {name: sum(summary.outcomes[name] for summary in self.summaries) for name in OUTCOMES}
        self.assumptions = sum(summary.assumptions for summary in self.summaries)

    @cached_property
    def incidents(self) -> dict[str, list[Incident]]:
        """By heading, the latest first."""
        found = [pair for conversation in self.history.conversations for pair in _incidents(conversation)]
        found.sort(key=lambda pair: pair[1].time, reverse=True)
        return {heading: [incident for under, incident in found if under == heading] for heading in _HEADINGS}

    @property
    def headline(self) -> str:
        asked = f"{count(sum(self.outcomes.values()), 'question')} and {count(self.assumptions, 'assumption')}"
        return f"{asked} in {count(len(self.history.conversations), 'conversation')}"

    @property
    def gaps(self) -> list[str]:
        """A line for each file that could not be read, or not all of it."""
        return [
            *(f"Cannot read {one_line(problem, 400)}" for problem in self.history.unreadable),
            *(
                f"Skipped {count(lines, 'unknown line')}. In {one_line(str(file), 400)}"
                for file, lines in self.history.skipped.most_common()
            ),
        ]

    def text(self) -> str:
        blocks = [[self.headline]]
        for heading, incidents in self.incidents.items():
            if incidents:
                shown = list(map(_incident_lines, incidents[:_MOST_SHOWN]))
                blocks.append([f"{heading}: {len(incidents)}", *_first(shown, len(incidents))])
        if repeating := [(skill, summary) for skill, summary in self.skills if summary.repeated]:
            shown = [self._skill_lines(*pair) for pair in repeating[:_MOST_SHOWN]]
            blocks.append(["Keeps asking", *_first(shown, len(repeating))])
        blocks.append(_first([[gap] for gap in self.gaps[:_MOST_SHOWN]], len(self.gaps)))
        return "\n\n".join("\n".join(lines) for lines in blocks if lines)

    def _skill_lines(self, skill: SkillReport, summary: SkillSummary) -> list[str]:
        outcomes = (f"{n} {OUTCOMES[name]}" for name, n in summary.outcomes.items() if n and name != "unanswered")
        lines = [f"{_cut(skill.title, 60)}: {skill.extent}", f"  {', '.join(outcomes)}"]
        for repeated, times in zip(summary.repeated[:2], skill.repeats, strict=False):
            last = max(times, key=lambda asked: asked.time)
            conversation = next(found for found in skill.conversations if last in found.questions)
            answers = ", ".join(f"{_cut(answer, 20)} ({n})" for answer, n in list(repeated.answers.items())[:2])
            line = f"  {_day(last.time)}  {repeated.times}× {_cut(repeated.question, 60)}"
            lines += [f"{line} → {answers}" if answers else line, f"    $ {printable(conversation.resume_command)}"]
        return lines


def _incident_lines(incident: Incident) -> list[str]:
    skill = f"[{_cut(incident.skill, 30)}] " if incident.skill else ""
    return [
        f"  {_day(incident.time)}  {skill}{_cut(incident.text, 104 - len(skill))}",
        *([f"    {_cut(incident.detail, 114)}"] if incident.detail else []),
        *(f"    $ {printable(command)}" for command in incident.commands),
    ]


def _first(shown: list[list[str]], total: int) -> list[str]:
    rest = [f"  … and {total - len(shown)} more, which --html shows"] if total > len(shown) else []
    return [line for lines in shown for line in lines] + rest


def _day(time: str) -> str:
    return one_line(time[:10]) or "undated"


def _cut(text: str, limit: int) -> str:
    return one_line(for_sharing().redact(text), limit)  # Half a secret might not be recognised.
