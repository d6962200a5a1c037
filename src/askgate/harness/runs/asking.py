"""The asking score: how well the agent drew out what the simulated user knew."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct


class Asking(Struct, frozen=True):
    questions: int  # How many reached the user.
    useful: int  # How many of those drew out a fact for the first time.
    asked: list[str]
    missed: list[str]  # Required facts that were never drawn out, so the agent must have guessed.
    precision: float
    recall: float
    f1: float  # HiL-Bench's Ask-F1.

    def __str__(self) -> str:
        missed = f"; never asked for: {', '.join(self.missed)}" if self.missed else ""
        return f"F1 {self.f1:.2f} ({self.useful} of {self.questions} questions drew out a fact{missed})"


def asking_score(is_required: Mapping[str, bool], given: Iterable[Sequence[str]]) -> Asking:
    """`is_required` has every fact, and `given` the facts in the answer to each question."""
    asked: list[str] = []
    questions = useful = 0
    for names in given:
        new = [name for name in names if name in is_required and name not in asked]
        asked += new
        questions, useful = questions + 1, useful + bool(new)
    required = [name for name in is_required if is_required[name]]
    missed = [name for name in required if name not in asked]
    precision = useful / questions if questions else 0.0
    recall = (len(required) - len(missed)) / len(required) if required else 0.0
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return Asking(questions, useful, asked, missed, precision, recall, f1)
