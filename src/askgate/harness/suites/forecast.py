"""What trials are likely to cost and to take, from earlier trials of the same cases."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec
from msgspec import Struct

from askgate.harness.suites.digests import json_digest
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.trials import Trial
from askgate.support.text import count, duration

_LATEST = 10  # Trials of a case. Earlier ones say less about the skill as it is now.


class Forecast(Struct, rename="camel", frozen=True):
    runs: int
    known_runs: int  # Those whose case has been run before. The rest is about these alone.
    usd: float | None  # None where an agent reports no cost.
    seconds: float

    def __str__(self) -> str:
        if not self.known_runs:
            return "Cost and time are unknown: there are no earlier trials of these cases on this agent and model."
        price = "an unknown cost" if self.usd is None else f"${self.usd:.{4 if 0 < self.usd < 0.01 else 2}f}"
        likely = f"Likely {price} and {duration(self.seconds)}"
        if others := self.runs - self.known_runs:
            rest = "The other has" if others == 1 else f"The other {others} have"
            whole = f" At that rate, all would cost ${self.usd * self.runs / self.known_runs:.2f}." if self.usd else ""
            return f"{likely} for {self.known_runs} of {self.runs} runs. {rest} no earlier trials.{whole}"
        return f"{likely} for {count(self.runs, 'run')}, going by earlier trials."


class _Cost(NamedTuple):
    kind: str
    usd: float | None
    seconds: float


class CostHistory:
    """A line for each trial that got a score. It outlives edits of the skill, and holds nothing that was said."""

    def __init__(self, store: Path) -> None:
        self._path = store / "costs-1.txt"  # Another format takes another name.

    def add(self, trial: Trial, result: TrialResult) -> None:
        if result.is_error or result.duration_ms is None:
            return
        is_priced = result.cost or result.model != "live"
        cost = _Cost(_kind(trial), result.paid_usd if is_priced else None, result.duration_ms / 1000)
        with suppress(OSError), self._path.open("ab") as file:  # A forecast is not worth a paid trial.
            file.write(b"\n" + msgspec.json.encode(cost))

    def forecast(self, trials: Sequence[Trial], jobs: int = 1) -> Forecast:
        known = [costs[-_LATEST:] for trial in trials if (costs := self._costs.get(_kind(trial)))]
        prices = [[cost.usd for cost in costs if cost.usd is not None] for costs in known]
        usd = sum(map(fmean, prices)) if prices and all(prices) else None
        seconds = [fmean(cost.seconds for cost in costs) for costs in known]
        return Forecast(len(trials), len(known), usd, max([sum(seconds) / jobs, *seconds]))

    @cached_property
    def _costs(self) -> dict[str, list[_Cost]]:
        costs = defaultdict(list)
        with suppress(OSError), self._path.open("rb") as file:
            for line in file:
                with suppress(msgspec.DecodeError, UnicodeError):
                    cost = msgspec.json.decode(line, type=_Cost)
                    costs[cost.kind].append(cost)
        return costs


def _kind(trial: Trial) -> str:
    """What trials of about the same cost have in common."""
    spec, has_skill = trial.case.scenario.spec, bool(trial.case.subjects)
    return json_digest([trial.case.name, spec.prompt, spec.agent_name, spec.model, bool(spec.model_script), has_skill])
