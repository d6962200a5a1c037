"""A run in the terminal: a line for each step, then the verdict, who answered what, and how to pin it."""

import shlex
from collections.abc import Iterator, Sequence

from askgate.gates.describe import describe_call, describe_gate, describe_source
from askgate.gates.replies import validate
from askgate.gates.types import Gate, PermissionGate
from askgate.harness import events
from askgate.harness.agents.traits import traits_of
from askgate.harness.runs.result import DecisionRecord, RunResult
from askgate.harness.runs.summary import WENT_ON
from askgate.support.text import count, one_line, tell

_MODELS = {"scripted": "the model was scripted", "recorded": "the model was replayed from a recording"}
_MOST_DECISIONS = 40


def footer(result: RunResult) -> str:
    return "\n".join([headline(result), *(f"  {line}" for line in _details(result))])


def headline(result: RunResult) -> str:
    facts = []
    if result.assertions:
        passed = sum(checked.outcome == "passed" for checked in result.assertions)
        facts.append(f"{passed} of {count(len(result.assertions), 'assertion')}")
    if result.model in _MODELS:
        facts.append(_MODELS[result.model])
    elif result.out_dir or result.usage or result.cost or not result.error:  # Else nothing ran.
        facts.append(f"{result.usage.total:,} tokens" if result.usage else "tokens not available")
        facts.append(f"${result.cost.usd:.4f}" if result.cost else "cost not available")
    for other in result.other_models:
        price = "" if other.usd is None else f" for ${other.usd:.4f}"
        facts.append(f"{other.role}: {other.usage.total:,} tokens{price}")
    return f"{_standing(result)}: {result.name}" + (f" ({', '.join(facts)})" if facts else "")


def _standing(result: RunResult) -> str:
    if any(failure.code == "unfinished" for failure in result.verdict.failures):
        return "… not finished"
    return "✓ passed" if result.passed else "✗ failed"


def batch_entry(result: RunResult) -> str:
    """Among many, a run that passed and has nothing to add takes one line."""
    uneventful = result.passed and not (result.warnings or result.non_deterministic or result.refused_unasked)
    is_reworded = any(decision.reworded for decision in result.decisions)
    return headline(result) if uneventful and not (is_reworded or result.asking) else footer(result)


def totals(results: Sequence[RunResult]) -> str:
    failed, errors = ([result for result in results if result.outcome == word] for word in ("failed", "error"))
    passed = len(results) - len(failed) - len(errors)
    cost = sum(result.cost.usd for result in results if result.cost and result.model == "live")
    cost += sum(result.other_models_usd for result in results)
    parts = [f"{passed} of {count(passed + len(failed), 'run')} passed" + (f" (${cost:.4f})" if cost else "")]
    for title, some in (("failed", failed), (count(len(errors), "error"), errors)):
        parts += [f"{title}: {', '.join(dict.fromkeys(result.name for result in some))}"] if some else []
    return "; ".join(parts)


def problems(result: RunResult) -> Iterator[str]:
    for failure in result.verdict.failures:
        yield f"✗ {failure.code}: {failure.message}".replace("\n", "\n      ")
    if result.error and result.error.hint:
        yield f"  {result.error.hint}"
    if any(failure.message.startswith(WENT_ON) for failure in result.verdict.failures):
        yield "  A hook or background work carried it past its question. Have the skill ask with the question tool."
    elif any(failure.code == "stalled" for failure in result.verdict.failures):
        yield "  Answer it with a rule (--answer 'WORD=REPLY') or with --decider-dir, or waive it with --allow-stall."
    yield from (f"warning: {warning}".replace("\n", "\n      ") for warning in result.warnings)


def _details(result: RunResult) -> Iterator[str]:
    yield from _answers(result.decisions)
    if result.asking:
        yield f"asking: {result.asking}"
    yield from (f"refused, with nobody to ask: {gate}" for gate in result.refused_unasked)
    yield from (f"rule never used: {{{rule}}}" for rule in result.unused_rules)
    yield from problems(result)
    if result.non_deterministic:
        yield "This run is non-deterministic. To pin its answers, run it with:"
        yield f"  {shlex.join(result.pin)}"
    if result.out_dir:
        yield from _missing_sandbox(result)
        yield f"files: {result.out_dir}"


def _missing_sandbox(result: RunResult) -> Iterator[str]:
    if result.sandboxed or (result.error and result.error.category == "usage"):  # Then no agent was started.
        return
    if traits_of(result.agent).has_sandbox:
        yield "The sandbox was off, so shell commands needed permission. `askgate doctor` says why."
    else:
        yield "The sandbox is only for Claude Code, so the permission policy allowed no shell command."


def _answers(decisions: list[DecisionRecord]) -> Iterator[str]:
    chosen = [decision for decision in decisions if decision.by != "policy"]
    for decision in chosen[:_MOST_DECISIONS]:
        source = describe_source(decision.by) + " and rules" * bool(decision.by_rule)
        yield f"{decision.summary} (by {source}{'' if decision.delivered else ', not delivered'})"
        if decision.reworded:
            how = " (matched by a model)" * decision.matched_by_model
            yield f"  pinned as: {one_line(decision.reworded, 300)}{how}"
        if decision.facts or decision.improvised:
            yield f"  {'improvised' if decision.improvised else 'facts: ' + ', '.join(decision.facts)}"
    if len(chosen) > _MOST_DECISIONS:
        yield f"and {len(chosen) - _MOST_DECISIONS} more, in result.json"
    if by_policy := len(decisions) - len(chosen):
        yield f"{count(by_policy, 'request')} settled by the permission policy"


class Progress:
    def __init__(self) -> None:
        self._gates: dict[str, Gate] = {}

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                tell(f"run {event.run_id}")
            case events.UserSaid(is_follow_up=True):
                tell(f"  > {one_line(event.text, 200)}")
            case events.AgentSaid():
                tell(f"{_indent(event.parent)}{one_line(event.text, 200)}")
            case events.ToolCalled(questions=None):
                tell(f"{_indent(event.parent)}· {describe_call(event.name, event.input)}")
            case events.ToolReturned(is_error=True):
                tell(f"    ✗ {one_line(event.text)}")
            case events.GateOpened():
                gate = self._gates[event.request["id"]] = event.gate
                if not isinstance(gate, PermissionGate):  # The call's own line stands for it.
                    tell(f"  ? {describe_gate(gate)}")
            case events.GateAnswered():
                gate = self._gates.pop(event.reply["id"])
                if event.by != "policy" or event.unasked:
                    from askgate.harness.runs.passed_values import describe_without_secrets  # A replay starts without.

                    answer = describe_without_secrets(gate, validate(gate, event.reply))
                    tell(f"    → {answer} ({describe_source(event.by)})")
            case events.GateWithdrawn():
                tell(f"    the agent withdrew: {describe_gate(self._gates.pop(event.id))}")
            case events.Notice(is_warning=False):  # The footer has the others.
                tell(f"  note: {one_line(event.text, 400)}")


def _indent(parent: str | None) -> str:
    return "      " if parent else "  "
