"""An audit, ready to be shown."""

from askgate.sensor.audit.conversations import History
from askgate.sensor.audit.summary import OUTCOMES, Repeated, SkillReport, SkillSummary, by_skill
from askgate.support.text import count, one_line

_MOST_LINES = 5  # Of each list, in a terminal.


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


def _repeated_line(repeated: Repeated) -> str:
    answers = ", ".join(f"{one_line(answer, 30)} ({times})" for answer, times in list(repeated.answers.items())[:3])
    return f"{repeated.times}× {one_line(repeated.question, 70)}" + (f" → {answers}" if answers else "")


def _listed(heading: str, lines: list[str]) -> list[str]:
    lines = list(dict.fromkeys(lines))
    shown = lines[:_MOST_LINES]
    if rest := len(lines) - len(shown):
        shown.append(f"… and {rest} more, which --html shows")
    return [f"  {heading}:", *(f"    {line}" for line in shown)] if lines else []
