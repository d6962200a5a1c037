"""The asking score: how well the agent drew out what the simulated user knew."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from askgate.harness.events import AnsweredItem, GateAnswered
from askgate.support.text import count

# How questions are counted. In counting 1 a message was one question, and so was an approval.
COUNTING = 2


class Asking(Struct, frozen=True):
    questions: int  # The items that reached the user, or that a rule answered, without approvals.
    useful: int  # How many of those drew out a fact for the first time.
    asked: list[str]
    missed: list[str]  # Required facts that no question drew out.
    precision: float
    recall: float
    f1: float | None  # HiL-Bench's Ask-F1. None where no fact is required.
    approvals: int = 0
    corrected: list[str] = []  # Facts with which the user objected to a plan.
    wasted: list[str] = []  # The texts of the questions that were not useful.
    optional: list[str] = []  # Those of `asked` that were not required.
    used: list[str] | None = None  # These two are the judge's findings, under `facts_used`.
    ignored: list[str] | None = None
    cut_short: bool = False  # The run ended before the agent had finished.
    counting: int = 1  # Scores of different countings cannot be compared.

    def __str__(self) -> str:
        used, ignored = self.used or [], self.ignored or []
        parts = [
            "no required fact" if self.f1 is None else f"F1 {self.f1:.2f}",
            _share("asked", [name for name in self.asked if name not in self.optional], "missed", self.missed),
            self.optional and f"{len(self.optional)} optional",
            _share("used", used, "ignored", ignored),
            self.corrected and f"corrected: {', '.join(self.corrected)}",
            self.questions > self.useful and f"{self.questions - self.useful} wasted",
            self.approvals and count(self.approvals, "approval"),
            self.cut_short and "the run was cut short",
            self.counting != COUNTING and "counted by message, as recorded",
        ]
        return " · ".join(str(part) for part in parts if part)


def asking_score(
    is_required: Mapping[str, bool],
    answers: Sequence[GateAnswered],
    counting: int = COUNTING,
    *,
    cut_short: bool = False,
) -> Asking:
    """The score of a run. `is_required` has every fact, and `answers` are those that reached the agent."""
    if any(answer.facts and answer.items is None for answer in answers):  # A rerun gives old answers again.
        counting = 1
    items = [item for answer in answers for item in (_messages(answer) if counting == 1 else answer.items or ())]
    asked: list[str] = []
    corrected: list[str] = []
    wasted = []
    for item in items:
        facts = [name for name in item.facts if name in is_required]
        if item.kind == "approval":
            corrected += [name for name in facts if name not in corrected]
            continue
        new = [name for name in facts if name not in asked + corrected]
        asked += new
        if item.kind == "question" and not new:
            wasted.append(item.text)
    questions = sum(item.kind == "question" for item in items)
    useful = questions - len(wasted)
    required = [name for name in is_required if is_required[name]]
    missed = [name for name in required if name not in asked]
    precision = useful / questions if questions else float(bool(asked))
    recall = (len(required) - len(missed)) / len(required) if required else 0.0
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return Asking(
        questions,
        useful,
        asked,
        missed,
        precision,
        recall,
        f1 if required or counting == 1 else None,
        approvals=len(items) - questions,
        corrected=corrected,
        wasted=wasted,
        optional=[name for name in asked if name not in required],
        cut_short=cut_short,
        counting=counting,
    )


def comparable_f1s(scores: Iterable[Asking | None], beside: Iterable[Asking | None]) -> list[float]:
    """The F1s for a mean that is shown `beside` other scores. Only the newest counting among them is kept."""
    newest = max((score.counting for score in beside if score), default=COUNTING)
    return [score.f1 for score in scores if score and score.f1 is not None and score.counting == newest]


def _messages(answer: GateAnswered) -> Iterator[AnsweredItem]:
    return (AnsweredItem("question", text, facts) for text, facts in answer.facts.items())


def _share(verb: str, some: list[str], others_verb: str, others: list[str]) -> str:
    rest = f" ({others_verb}: {', '.join(others)})" if others else ""
    return f"{verb} {len(some)} of {len(some) + len(others)}{rest}" if some or others else ""
