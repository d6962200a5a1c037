"""Turning a finished branch into a leaf, with its pinned scenario and its cassette."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from askgate.gates.types import QuestionAnswer, QuestionGate
from askgate.harness.cases.loading import write_scenario
from askgate.harness.cases.scaffold import shareable
from askgate.harness.cases.scenario import Scenario
from askgate.harness.cassettes.format import SUFFIX, write_cassette
from askgate.harness.cassettes.record import make_cassette, within_limit
from askgate.harness.checks.evidence import Evidence
from askgate.harness.endpoints.recorded import RecordedTurn
from askgate.harness.explore.branch import Branch, BranchPlan
from askgate.harness.explore.tree import Leaf, address
from askgate.harness.rules import Rule
from askgate.harness.runs.folder import slug
from askgate.harness.runs.pins import pinned_rules
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import LogSummary
from askgate.support.redaction import Redactor
from askgate.support.text import one_line

# Each kind of token's price against an input token's, which is alike for Claude's models.
_WEIGHTS = {"input_tokens": 1, "output_tokens": 5, "cache_creation_input_tokens": 1.25, "cache_read_input_tokens": 0.1}


def run_leaf(scenario: Scenario, plan: BranchPlan, runs_root: Path) -> Leaf:
    branch = Branch(scenario, plan)
    run = branch.run(runs_root)
    result, turns = run.result, branch.tape.turns
    path = plan.prefix if len(branch.path) < len(plan.prefix) else branch.path
    result.name = "-".join([slug(scenario.name), *map(str, address(path))])
    leaf = Leaf(result.name, path, "passed" if result.passed else "failed", result, calls_saved=len(branch.reused))
    leaf.model_calls = len(turns or ()) - leaf.calls_saved
    leaf.spent_usd = _spent(result, turns, branch.reused) + result.other_models_usd
    codes = {failure.code for failure in result.verdict.failures}
    if "diverged" in codes:
        leaf.outcome = "diverged"
    elif result.error is None or result.error.category == "unanswered":
        leaf.outcome = "cut" if "cut" in codes else leaf.outcome
        _save(leaf, scenario, run.evidence, turns, plan)
    return leaf


def _save(
    leaf: Leaf, scenario: Scenario, evidence: Evidence, turns: list[RecordedTurn] | None, plan: BranchPlan
) -> None:
    leaf.scenario, leaf.cassette = f"{leaf.name}.scenario.yaml", f"cassettes/{leaf.name}{SUFFIX}"
    pinned = scenario.with_spec(name=leaf.name, rules=scenario.spec.rules + _pins(evidence))
    pinned = replace(pinned, path=plan.out / leaf.scenario, on_unanswered=None, intent=None)
    pinned = shareable(pinned, redactor := Redactor(plan.patterns, evidence.secrets))
    heading = "".join(f"# {one_line(fork.question)} → {one_line(' + '.join(fork.chosen))}\n" for fork in leaf.path)
    write_scenario(pinned, plan.out / leaf.scenario, redactor.redact(heading))
    out = plan.out / leaf.cassette
    cassette = make_cassette(pinned, leaf.result, evidence, turns, out, plan.patterns)
    cassette, left_out = within_limit(cassette, out, leaf.result)
    leaf.result.warnings += [*left_out.warnings, *(failure.message for failure in left_out.failures)]
    write_cassette(cassette, out)


def _pins(evidence: Evidence) -> list[Rule]:
    """Pins for the questions that the branch answered, and no rule or simulated user."""
    log, forks = LogSummary(evidence.events), []
    for settled in log.delivery.settled:
        gate, record = settled.gate, settled.record
        if isinstance(gate, QuestionGate) and record.by == "scripted" and (record.by_rule or not record.rules):
            own = tuple(question for question in gate.questions if question.text not in record.by_rule)
            assert isinstance(settled.answer, QuestionAnswer)
            answer = QuestionAnswer({question.text: settled.answer.picks[question.text] for question in own})
            forks.append(replace(settled, gate=gate._replace(questions=own), answer=answer))
    return pinned_rules(forks, log.start.workspace)


def _spent(result: RunResult, turns: Sequence[RecordedTurn] | None, reused: Sequence[RecordedTurn]) -> float:
    """The agent prices the recorded turns too, though they cost nothing."""
    if result.cost is None:
        return 0.0
    whole, free = (
        sum(tokens * _WEIGHTS.get(kind, 0) for turn in some for kind, tokens in turn.usage.items())
        for some in (turns or (), reused)
    )
    return result.cost.usd * (1 - free / whole if whole else 1)
