"""A run's result: `result.json`, an entry in the JSON envelope, and what the Python API returns."""

from typing import Literal

from msgspec import Struct

from askgate.gates.types import Json, Source
from askgate.harness.events import Fault, ModelKind, Usage
from askgate.harness.runs.asking import Asking
from askgate.harness.runs.verdict import AssertionResult, Failure, FailureCode, Findings, Verdict, derive_verdict
from askgate.llm.spending import Spending, by_role

Outcome = Literal["passed", "failed", "error"]
_NOT_THE_SKILLS_DOING = ("usage", "runtime", "internal", "interrupted", "agent", "load", "budget", "unfinished")


class DecisionRecord(Struct, rename="camel"):
    kind: str
    by: Source
    request_id: str
    detail: Json  # For a question its answers, by text; otherwise the request's fields and the reply's.
    delivered: bool
    summary: str
    by_rule: list[str] = []  # The questions that rules answered, where `by` answered only the rest.
    reworded: str | None = None  # The pinned wording, where a pin answered by similarity.
    facts: list[str] = []  # Those that the simulated user gave.
    improvised: bool = False
    matched_by_model: bool = False  # The reader found the pin that `reworded` has.


class Cost(Struct, frozen=True):
    usd: float


class RunResult(Struct, rename="camel", kw_only=True):
    """The outcome of one run. It is true only if the run passed."""

    version: int
    name: str
    run_id: str
    result: Literal["success", "error"]
    verdict: Verdict
    final_message: str
    out_dir: str | None  # None for a replay, which runs nothing.
    non_deterministic: bool
    agent: str
    model: ModelKind
    sandboxed: bool
    usage: Usage | None  # These two are the agent's, and None where it does not tell.
    cost: Cost | None
    decisions: list[DecisionRecord]
    refused_unasked: list[str] = []  # Permissions denied and forms declined because nobody was there.
    unused_rules: list[str] = []
    pin: list[str] = []  # The arguments that would give these answers again.
    assertions: list[AssertionResult] = []
    warnings: list[str] = []
    error: Fault | None = None
    started_at: str | None = None  # ISO 8601. These two are None where nothing ran, as in a plain replay.
    duration_ms: int | None = None
    asking: Asking | None = None  # With a simulated user.
    other_models: list[Spending] = []  # One entry for each role.
    ran_out: bool = False  # Its own limit of time or turns ended it.
    blocker: str | None = None  # What would make any other run fail alike, such as a missing login.
    judge_failed: bool = False  # Its model gave no verdict, so the same run can be judged again.
    retried_calls: int = 0  # Calls to the agent's model that failed and were made again, as under a rate limit.
    lost_usd: float = 0.0  # What earlier tries at this run cost, which a batch dropped and made again.

    @property
    def passed(self) -> bool:
        return self.verdict.passed

    def __bool__(self) -> bool:
        return self.passed

    @property
    def outcome(self) -> Outcome:
        return "passed" if self.passed else "failed" if self.why_error() is None else "error"

    def why_error(self) -> str | None:
        """Why the run says nothing about the skill, if so.

        A question that nobody answered is the skill's own doing, and so is running out of time or turns.
        """
        if failures := [failure for failure in self.verdict.failures if failure.code != "assertion"]:
            faults = (failure.message for failure in failures if failure.code in _NOT_THE_SKILLS_DOING)
            return None if self.ran_out else next(faults, None)
        unchecked = (checked for checked in self.assertions if checked.outcome == "not checked")
        return next((f"{checked.assertion}: {checked.evidence}" for checked in unchecked), None)

    @property
    def other_models_usd(self) -> float:
        return sum(spending.usd or 0 for spending in self.other_models)

    @property
    def spent_usd(self) -> float:
        """What it counts against a budget."""
        return self.other_models_usd + (self.cost.usd if self.cost else 0)

    @property
    def paid_usd(self) -> float:
        """What it really cost. The agent puts a price on a scripted or recorded model too."""
        return self.spent_usd if self.model == "live" else min(self.spent_usd, self.other_models_usd)

    def add(self, findings: Findings) -> None:
        self.verdict = derive_verdict(self.verdict.failures, findings)
        self.assertions = [*self.assertions, *findings.assertions]
        self.warnings += findings.warnings
        self.other_models = by_role([*self.other_models, *findings.spent])
        self.judge_failed |= findings.judge_failed
        self.blocker = self.blocker or findings.blocker

    def fail(self, code: FailureCode, message: str) -> None:
        self.add(Findings(failures=[Failure(code, message)]))
