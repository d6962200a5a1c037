"""Saved results as one outcome: shards side by side, and an earlier result as the baseline of a later one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from askgate.errors import UsageError
from askgate.harness.evals.results import EvalOutcome
from askgate.harness.evals.saved import SavedEval, as_baseline, read_saved, with_every_check_scored
from askgate.support.text import count, one_line


class Joined(NamedTuple):
    outcome: EvalOutcome
    notes: list[str]


def join_results(paths: Sequence[Path]) -> Joined:
    """Files with no case in common are shards of one eval. The first file that repeats a case starts a later eval."""
    evals = _by_eval(paths)
    notes = [note for shards in evals for note in _missing_shards(shards)]
    if len(evals) == 1:
        return Joined(_side_by_side(evals[0]), notes)
    earlier, later = map(_side_by_side, evals)
    names = set(later.cases)
    candidate = [with_every_check_scored(result) for result in later.results if result.variant == "candidate"]
    baseline = [as_baseline(result) for result in earlier.results if result.variant == "candidate"]
    if dropped := [name for name in earlier.cases if name not in names]:
        notes.append(f"left out {count(len(dropped), 'case')} of the earlier result: {one_line(', '.join(dropped))}")
    against = ", ".join(map(str, evals[0]))
    notes.append(f"the baseline is {against}, and the candidate is {', '.join(map(str, evals[1]))}")
    results = candidate + [result for result in baseline if result.case in names]
    return Joined(
        EvalOutcome(cases=later.cases, results=results, load_errors=later.load_errors, against=against), notes
    )


def _by_eval(paths: Sequence[Path]) -> list[dict[Path, SavedEval]]:
    evals: list[dict[Path, SavedEval]] = [{}]
    seen: set[str] = set()
    for path in {path.resolve(): path for path in paths}.values():  # A file that is named twice counts once.
        saved = read_saved(path)
        if repeated := seen.intersection(saved.cases):
            if len(evals) == 2:
                raise UsageError(
                    f"{path} would be a third result to compare: it repeats the case {one_line(min(repeated))}",
                    "Name the files of the earlier eval, then those of the later one.",
                )
            evals.append({})
            seen = set()
        evals[-1][path] = saved
        seen.update(saved.cases)
    return evals


def _side_by_side(shards: dict[Path, SavedEval]) -> EvalOutcome:
    (first_path, first), *others = shards.items()
    for path, saved in others:
        if saved.against != first.against:
            raise UsageError(
                f"{first_path} and {path} are not shards of one eval: their baselines differ",
                "Give each shard the same --against.",
            )
    return EvalOutcome(
        cases=[name for saved in shards.values() for name in saved.cases],
        results=[result for saved in shards.values() for result in saved.results],
        load_errors=list(dict.fromkeys(error for saved in shards.values() for error in saved.load_errors)),
        against=first.against,
    )


def _missing_shards(shards: dict[Path, SavedEval]) -> list[str]:
    given = {saved.shard for saved in shards.values() if saved.shard}
    total = max((int(shard.partition("/")[2]) for shard in given), default=0)
    return [f"this is only {len(given)} of {total} shards: {', '.join(sorted(given))}"] if len(given) < total else []
