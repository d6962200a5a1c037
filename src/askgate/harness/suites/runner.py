"""Running trials on the agent."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from msgspec.structs import replace

from askgate.harness.cases.running import fallback_choice
from askgate.harness.deciders.fallback import FallbackChoice, open_fallback
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.runs.result import RunResult
from askgate.harness.suites.batch import Ended, run_batch
from askgate.harness.suites.trials import Trial

MakeRun = Callable[[Trial, GateDecider, float | None], RunResult]


class Suite(NamedTuple):
    trials: Sequence[Trial]
    fallback: FallbackChoice
    jobs: int = 1
    budget_usd: float | None = None

    def run(self, make_run: MakeRun) -> Iterator[Ended]:
        """Trials in turn share a directory or a helper; parallel ones get a helper each."""
        flags = self.fallback
        is_shared = flags.decider_dir is not None or (flags.decider_cmd is not None and self.jobs == 1)
        with open_fallback(flags) if is_shared else nullcontext() as shared:

            def run_one(trial: Trial, cap_usd: float | None) -> RunResult:
                trial = trial._replace(scenario=replace(trial.scenario, spec=flags.for_user(trial.scenario.spec)))
                own = nullcontext(shared) if shared else open_fallback(fallback_choice(trial.scenario, flags))
                with own as fallback:
                    return make_run(trial, fallback, cap_usd)

            yield from run_batch(
                self.trials,
                run_one,
                name_of=lambda trial: trial.scenario.name,
                jobs=self.jobs,
                budget_usd=self.budget_usd,
            )
