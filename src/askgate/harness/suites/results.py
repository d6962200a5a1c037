"""What an eval produces: a record of each finished trial, and the cases that did not load."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field

from askgate.harness.runs.result import RunResult

Variant = Literal["candidate", "baseline"]

NEVER_LOADED = "the skill never loaded, so this run says little about it"


class CheckResult(Struct, frozen=True):
    """One grader, sentence or assertion. Its name is unique in its case, and the same in every trial and variant."""

    name: str
    outcome: Literal["passed", "failed", "not checked"]
    evidence: str
    weight: float = 1.0
    scored: bool = True  # False for one that only a run with the skill can pass, beside a baseline without it.


class TrialResult(RunResult, rename="camel", kw_only=True):
    """An entry in the envelope's `results`. A trial that is no error has `passed` exactly if its score is 1."""

    case: str  # Unique in its eval.
    variant: Variant
    trial: int  # From 1, for each case and variant.
    score: float | None  # From 0 to 1. None for an error, which says nothing about the skill.
    is_error: bool = False
    ended_on_question: bool = False
    skill_loaded: bool | None = None  # None where the run had no skill to load.
    turns: int | None = None  # Of the model, where the agent tells.
    checks: list[CheckResult] = field(default_factory=list)  # None are graded after a timeout or a fault.


class EvalOutcome(Struct, kw_only=True):
    """All that the statistics and the reports start from."""

    cases: list[str]  # In the order of the suite. With --dry-run they have no results.
    results: list[TrialResult] = []  # By case, then variant, then trial. A case may lack a baseline.
    load_errors: list[str] = []  # Each starts with its file and line.
    against: str | None = None  # The baseline, as --against named it.


def score_of(checks: Sequence[CheckResult]) -> float:
    """The share of the scored checks' weight that passed."""
    total = sum(check.weight for check in checks if check.scored)
    return sum(check.weight for check in checks if check.scored and check.outcome == "passed") / total if total else 1.0
