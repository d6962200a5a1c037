"""Running a scenario live."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from askgate.harness.assertions.evidence import Evidence, collect_evidence
from askgate.harness.assertions.judging import check_assertions
from askgate.harness.deciders.fallback import FallbackChoice, open_fallback
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.live import Observer, StandInFactory, run_live, scripted_stand_in
from askgate.harness.runs.result import RunResult
from askgate.harness.scenarios.scenario import Scenario


class Outcome(NamedTuple):
    result: RunResult
    evidence: Evidence


def run_scenario(
    scenario: Scenario,
    fallback: GateDecider,
    runs_root: Path,
    *,
    observe: Observer | None = None,
    stand_in: StandInFactory = scripted_stand_in,
) -> Outcome:
    """Run a scenario that has passed `check_scenario`."""
    collected: list[Evidence] = []

    def examine(folder: RunFolder, result: RunResult) -> None:
        collected.append(evidence := collect_evidence(folder))
        result.add_assertions(check_assertions(scenario.assertions, evidence, result, ask_judge=result.error is None))

    result = run_live(scenario.spec, fallback, runs_root, observe=observe, examine=examine, stand_in=stand_in)
    return Outcome(result, collected[0])


def fallback_choice(scenario: Scenario, flags: FallbackChoice) -> FallbackChoice:
    """A channel outranks the scenario's `on_unanswered`, which outranks the flag of that name."""
    if flags.uses_model:
        return flags._replace(intent=flags.intent or scenario.intent)
    if flags.channels:
        return flags
    if scenario.on_unanswered == "llm":
        return FallbackChoice(decider_llm=True, intent=scenario.intent, decider_model=flags.decider_model)
    return FallbackChoice(on_unanswered=scenario.on_unanswered or flags.on_unanswered)


@contextmanager
def batch_fallbacks(
    flags: FallbackChoice, jobs: int = 1
) -> Iterator[Callable[[Scenario], AbstractContextManager[GateDecider]]]:
    """Opens each scenario's fallback. Runs in turn share a directory or a helper; parallel ones get a helper each."""
    if flags.decider_dir is not None or (flags.decider_cmd is not None and jobs == 1):
        with open_fallback(flags) as shared:
            yield lambda _scenario: nullcontext(shared)
    else:
        yield lambda scenario: open_fallback(fallback_choice(scenario, flags))
