"""Saved results as one outcome: shards side by side, and an earlier result as the baseline of a later one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from askgate.errors import UsageError
from askgate.harness.suites.results import EvalOutcome
from askgate.harness.suites.saved import SavedEval, as_baseline, read_saved, with_every_check_scored
from askgate.support.text import count, one_line


class Joined(NamedTuple):
    outcome: EvalOutcome
    notes: list[str]


def join_results(paths: Sequence[Path]) -> Joined:
    """Files are shards of one eval, until one repeats a case or a shard. That starts a later eval."""
    evals = _by_eval(paths)
    notes = _check_shards(evals)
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
        parts = {f"the case {name}" for name in saved.cases} | ({f"the shard {saved.shard}"} if saved.shard else set())
        if repeated := seen & parts:
            if len(evals) == 2:
                raise UsageError(
                    f"{path} would be a third result to compare: it repeats {one_line(min(repeated))}",
                    "Name the files of the earlier eval, then those of the later one.",
                )
            evals.append({})
            seen = set()
        evals[-1][path] = saved
        seen |= parts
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


def _check_shards(evals: Sequence[dict[Path, SavedEval]]) -> list[str]:
    """A lost shard of the candidate could hide a failure. One of the baseline only leaves cases uncompared."""
    *earlier, later = map(_partial, evals)
    if later and earlier != [later]:  # The same shards of two evals can be compared.
        raise UsageError(f"the candidate has {later}", "Name the other shards too.")
    return [f"the baseline has {partial}" for partial in earlier if partial]


def _partial(shards: dict[Path, SavedEval]) -> str | None:
    given = sorted(saved.shard for saved in shards.values() if saved.shard)
    totals = {int(shard.partition("/")[2]) for shard in given}
    if len(totals) > 1:
        raise UsageError(f"these are not shards of one eval: {', '.join(given)}", "Give each --shard I/N the same N.")
    total = max(totals, default=0)
    return f"only {len(given)} of {total} shards: {', '.join(given)}" if len(given) < total else None
