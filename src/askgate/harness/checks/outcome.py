"""The assertions on how a run ended, and on how much it used."""

import json
from collections import Counter
from typing import Annotated, Literal

from msgspec import Meta

from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, NotChecked, Observation, known, listing
from askgate.harness.checks.matching import Count
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.tools import describe_errors
from askgate.harness.events import Compacted, Stalled, TurnEnded
from askgate.support.text import count

OUTCOME = Family("Outcome")
BUDGETS = Family("Budgets")


@OUTCOME.assertion("success")
def result(run: RunView, wanted: Literal["success", "error"]) -> Observation:
    """The agent ended this way. With `error`, the agent's failure no longer fails the verdict."""
    return Observation(run.result.result == wanted, f"the result was {run.result.result}").unless(gaps.in_the_run(run))


@OUTCOME.assertion("true", turns_on=("allow_stall",))
def allow_stall(run: RunView, allowed: bool) -> Observation:
    """The run may end on a prose question that nobody answers."""
    stalls = [stall.question for stall in run.all(Stalled)]
    observation = Observation(allowed or not stalls, listing("left waiting on", stalls))
    return observation if allowed else observation.unless(gaps.in_the_run(run))


@OUTCOME.assertion("true")
def allow_permissive_auto_allow(_run: RunView, _allowed: bool) -> Observation:
    """Accepted for scenarios written for cowork-harness. askgate has nothing of that kind to waive."""
    return Observation(True, "nothing to waive")


@BUDGETS.assertion("0.50")
def max_cost_usd(run: RunView, most: Annotated[float, Meta(ge=0)]) -> Observation:
    """The agent reported a cost of at most this many dollars."""
    cost = known(run.result.cost, "the cost").usd
    return Observation(cost <= most, f"it cost ${cost:.4f}").unless(gaps.in_the_run(run))


@BUDGETS.assertion("200000")
def max_tokens(run: RunView, most: Count) -> Observation:
    """Input and output tokens, sub-agents' included, come to at most this. Cache reads and writes do not count."""
    usage = known(run.result.usage, "the tokens used")
    tokens = usage.input_tokens + usage.output_tokens
    return Observation(tokens <= most, f"it used {tokens:,} tokens").unless(gaps.in_the_run(run))


@BUDGETS.assertion("12")
def max_turns(run: RunView, most: Count) -> Observation:
    """The main agent took at most this many model turns, by its own count."""
    reports = known(run.all(TurnEnded) or None, "the turns")
    turns = sum(known(report.model_turns, "the turns") for report in reports)
    return Observation(turns <= most, f"it took {count(turns, 'turn')}").unless(gaps.in_the_run(run))


@BUDGETS.assertion("20")
def tool_calls_max(run: RunView, most: Count) -> Observation:
    """The main agent made at most this many tool calls."""
    calls = Counter(call.name for call in run.main_calls)
    return Observation(calls.total() <= most, _tally(count(calls.total(), "call"), calls)).unless(gaps.in_the_run(run))


@BUDGETS.assertion("0")
def max_tool_errors(run: RunView, most: Count) -> Observation:
    """At most this many tool calls, by any agent, failed or were denied."""
    errors = describe_errors(run.calls)
    few = Observation(len(errors) <= most, listing(count(len(errors), "error"), errors))
    return few.unless(gaps.in_outcomes(run, run.calls))


@BUDGETS.assertion("1")
def max_redundant_tool_calls(run: RunView, most: Count) -> Observation:
    """At most this many calls repeated an earlier call of the same agent, with the same input."""
    seen: set[tuple[str | None, str, str]] = set()
    repeats: Counter[str] = Counter()
    for call in run.calls:
        if (identity := (call.parent, call.name, json.dumps(call.input, sort_keys=True))) in seen:
            repeats[str(call)] += 1
        seen.add(identity)
    few = Observation(repeats.total() <= most, _tally(count(repeats.total(), "repeat"), repeats))
    return few.unless(gaps.in_calls(run))


@BUDGETS.assertion("false")
def compaction_occurred(run: RunView, wanted: bool) -> Observation:
    """The agent compacted its context, or with `false` did not."""
    times = len(run.all(Compacted))
    if not times and not run.agent.reports_compaction:
        raise NotChecked("this agent does not report compaction")
    compacted = Observation(times > 0, f"the context was compacted {count(times, 'time')}")
    return compacted if wanted else compacted.negated().unless(gaps.in_the_run(run))


def _tally(what: str, counts: Counter[str]) -> str:
    return listing(what, (f"{name} ×{times}" for name, times in counts.most_common()))
