"""A run's result: `result.json`, an entry in the JSON envelope, and what the Python API returns."""

from typing import Literal

from msgspec import Struct, field

from askgate.gates.types import Json, Source
from askgate.harness.events import Fault, Usage


class Failure(Struct, frozen=True):
    code: str  # agent, stalled, undelivered, unasked, load, assertion, a fault's category, ...
    message: str


class Verdict(Struct):
    passed: bool = field(name="pass")
    failures: list[Failure]


class DecisionRecord(Struct, rename="camel"):
    kind: str
    by: Source
    request_id: str
    detail: Json  # For a question its answers, by text; otherwise the request's fields and the reply's.
    delivered: bool
    summary: str
    by_rule: list[str] = []  # The questions that rules answered, where `by` answered only the rest.


class AssertionResult(Struct, frozen=True):
    assertion: str  # Its key and value, as written.
    outcome: Literal["passed", "failed", "not checked"]
    evidence: str


class Cost(Struct, frozen=True):
    usd: float


class RunResult(Struct, rename="camel", kw_only=True):
    """`usage` and `cost` are None where the agent does not report them."""

    version: int
    name: str
    run_id: str
    result: Literal["success", "error"]
    verdict: Verdict
    final_message: str
    out_dir: str | None  # None for a replay, which runs nothing.
    non_deterministic: bool
    agent: str
    model: Literal["live", "scripted", "recorded"]
    sandboxed: bool
    usage: Usage | None
    cost: Cost | None
    decisions: list[DecisionRecord]
    refused_unasked: list[str] = []  # Permissions denied and forms declined because nobody was there.
    unused_rules: list[str] = []
    pin: list[str] = []  # The arguments that would give these answers again.
    assertions: list[AssertionResult] = []
    warnings: list[str] = []
    error: Fault | None = None

    @property
    def passed(self) -> bool:
        return self.verdict.passed

    def fail(self, code: str, message: str) -> None:
        self.verdict.passed = False
        self.verdict.failures.append(Failure(code, message))

    def add_assertions(self, assertions: list[AssertionResult]) -> None:
        self.assertions += assertions
        for checked in assertions:
            if checked.outcome != "passed":
                self.fail("assertion", f"{checked.assertion} {checked.outcome}: {checked.evidence}")
