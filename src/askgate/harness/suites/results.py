"""What a suite produces: a record of each finished trial, and the cases that did not load."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field

from askgate.harness.events import Fault
from askgate.harness.runs.result import Outcome, RunResult
from askgate.harness.suites.falls import Fall

NEVER_LOADED = "the skill never loaded, so this run says little about it"


class VariantLabel(Struct, rename="camel", frozen=True):
    """A variant's name, and its place among the others."""

    name: str
    against: str | None = None  # The variant that it is compared with.
    is_baseline: bool = False  # It is only there to be compared with, so its scores fail nothing.


CANDIDATE = VariantLabel("candidate", against="baseline")  # The labels of an eval of one agent and model.
BASELINE = VariantLabel("baseline", is_baseline=True)


def with_baselines(names: Sequence[str]) -> list[tuple[VariantLabel, VariantLabel]]:
    """For each name, the label of a variant and that of its own baseline."""
    if len(names) == 1:
        return [(CANDIDATE, BASELINE)]
    baselines = (VariantLabel(f"{name} baseline", is_baseline=True) for name in names)
    return [(VariantLabel(name, baseline.name), baseline) for name, baseline in zip(names, baselines, strict=True)]


class CheckResult(Struct, frozen=True):
    """One grader, sentence or assertion. Its name is unique in its case, and the same in every trial and variant."""

    name: str
    outcome: Literal["passed", "failed", "not checked"]
    evidence: str
    weight: float = 1.0
    scored: bool = True  # False for one that only a run with the skill can pass, beside a baseline without it.


class TrialResult(RunResult, rename="camel", kw_only=True):
    """One run of a case in a variant. Unless it is an error, it has `passed` exactly if its score is 1."""

    case: str
    variant: str
    trial: int  # From 1, for each case and variant.
    score: float | None  # From 0 to 1. None for an error, which says nothing about the skill.
    is_error: bool = False
    is_retest: bool = False  # A fresh run to confirm a fall. It counts in no score.
    ended_on_question: bool = False
    case_digest: str | None = None  # See `Case`. askgate 0.1 has none of these three.
    agent_version: str | None = None
    served_model: str | None = None
    paid_before_usd: float = 0.0  # Of a trial that was judged again: what an earlier eval spent on it.
    skill_loaded: bool | None = None  # None where the run had no skill to load.
    turns: int | None = None  # Of the model, where the agent tells.
    checks: list[CheckResult] = field(default_factory=list)  # An eval grades none after a timeout or a fault.

    @property
    def outcome(self) -> Outcome:
        return "error" if self.score is None else "passed" if self.score == 1 else "failed"

    @property
    def spent_usd(self) -> float:
        return super().spent_usd - self.paid_before_usd

    @property
    def is_counted(self) -> bool:
        return self.score is not None and not self.is_retest

    @property
    def fault(self) -> Fault:
        """Why an error has no score."""
        return self.error or Fault("runtime", self.why_error() or "the run has no score")

    def set_score(self) -> None:
        """Derive it from the verdict and the checks: the share of their weight that passed."""
        scored = [check for check in self.checks if check.scored]
        self.is_error = self.why_error() is not None
        if self.is_error:
            self.score = None
        elif self.passed:
            self.score = 1.0
        elif scored and all(failure.code == "assertion" for failure in self.verdict.failures):
            held = sum(check.weight for check in scored if check.outcome == "passed")
            share = held / sum(check.weight for check in scored)
            self.score = share if share < 1 else 0.0  # Then a waiver failed, which fails the whole run.
        else:
            self.score = 0.0


class Edit(Struct, frozen=True):
    """A file of the skill that differs between a variant and the one that it is compared with."""

    variant: str
    path: str
    diff: str  # Unified, without its header. Empty for a file that is binary, large or secret, or one of very many.


class EvalOutcome(Struct, kw_only=True):
    """All that the statistics and the reports start from."""

    cases: list[str]  # In the order of the suite.
    variants: Sequence[VariantLabel] = (CANDIDATE, BASELINE)
    results: list[TrialResult] = []  # By case, then variant, then trial. A case may lack a baseline.
    load_errors: list[str] = []  # Each starts with its file and line.
    against: str | None = None  # The baselines, as --against named them.
    falls: list[Fall] | None = None  # Those that got fresh runs. None if no fall would have.
    shares: int = 1  # Of the chance of a false verdict, of which this eval has one, as a shard.
    stopped_after: int | None = None  # The look at which `--runs auto` stopped.
    edits: list[Edit] = []
