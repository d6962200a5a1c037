"""Saved results, as `askgate eval --output-format json` printed them: as a baseline, and joined into one outcome."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.runs.folder import VERSION, RunFolder
from askgate.harness.runs.verdict import AssertionResult, Findings
from askgate.harness.suites.comparison import LOOKS
from askgate.harness.suites.falls import Fall
from askgate.harness.suites.results import (
    BASELINE,
    CANDIDATE,
    Edit,
    EvalOutcome,
    TrialResult,
    VariantLabel,
    with_baselines,
)
from askgate.support.files import MIB, decode_text, read_bytes
from askgate.support.text import count, one_line

_MAX_BYTES = 1024 * MIB
_SAVE_ONE = "Save one with: askgate eval PATH --output-format json > RESULT.json"


class _SavedSummary(Struct, rename="camel", frozen=True):
    variants: tuple[VariantLabel, ...] = (CANDIDATE, BASELINE)
    falls: list[Fall] | None = None
    stopped_after: int | None = None
    edits: tuple[Edit, ...] = ()


class SavedEval(Struct, rename="camel"):
    results: list[TrialResult]
    summary: _SavedSummary = _SavedSummary()
    load_errors: list[str] = []
    against: str | None = None
    shard: Annotated[str, Meta(pattern="^[0-9]{1,6}/[0-9]{1,6}$")] | None = None
    shard_of: str | None = None

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(result.case for result in self.results))


def read_saved(path: Path) -> SavedEval:
    """The envelope in a file. Only a shard may be without trials."""
    data = read_bytes(path, _MAX_BYTES)
    try:  # UTF-8 is read as it is, since one emoji makes a string four times as large.
        saved = msgspec.json.decode(data if data[:1] == b"{" else decode_text(data, str(path)), type=SavedEval)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(f"{path} is not the result of an eval: {error}", _SAVE_ONE) from None
    if any(result.version > VERSION for result in saved.results):
        raise UsageError(f"a later askgate wrote {path}", "Upgrade askgate.")
    if not (saved.results or saved.shard):
        raise UsageError(f"{path} holds no trial", _SAVE_ONE)
    if any(not 0 <= (result.score or 0) <= 1 for result in saved.results):
        raise UsageError(f"{path} has a score that is not from 0 to 1", _SAVE_ONE)
    if saved.summary.stopped_after not in (None, *LOOKS):
        raise UsageError(f"{path} has a `stoppedAfter` that `--runs auto` never gives", _SAVE_ONE)
    if unknown := {result.variant for result in saved.results} - {label.name for label in saved.summary.variants}:
        raise UsageError(f"{path} has trials of {one_line(min(unknown))!r}, which its summary lacks", _SAVE_ONE)
    return saved


def saved_baseline(path: Path, name: str = "", label: VariantLabel = BASELINE) -> dict[str, list[TrialResult]]:
    """The saved trials that the variant `name` is compared with, by case, as those of the baseline `label`."""
    saved = read_saved(path)
    return _by_case(saved.results, _counterpart(name, saved.summary.variants, str(path)), label)


class CaseSigns(NamedTuple):
    """What tells a case from another. Its name does not: cases without ids are named by their position."""

    name: str
    digest: str | None
    prompt: str | None  # These two are for the results of askgate 0.1, which have no digest.
    checks: set[str]

    @classmethod
    def of(cls, trials: Sequence[TrialResult]) -> "CaseSigns":
        first, prompt = trials[0], None
        if first.out_dir:
            with suppress(UsageError):
                prompt = RunFolder(Path(first.out_dir)).read_spec().prompt
        return cls(first.case, first.case_digest, prompt, {check.name for trial in trials for check in trial.checks})

    def looks_like(self, other: "CaseSigns") -> bool:
        is_asked_alike = self.prompt == other.prompt if self.prompt and other.prompt else self.name == other.name
        return is_asked_alike and (self.checks == other.checks or not (self.checks and other.checks))


def trials_of_same_case(wanted: CaseSigns, saved: Mapping[str, Sequence[TrialResult]]) -> list[TrialResult]:
    """The saved trials of a case, under the name that it has now."""
    for name in sorted(saved, key=lambda name: name != wanted.name):
        digest = saved[name][0].case_digest
        if wanted.digest == digest if wanted.digest and digest else wanted.looks_like(CaseSigns.of(saved[name])):
            return [replace(trial, case=wanted.name) for trial in saved[name]]
    return []


def _by_case(results: Sequence[TrialResult], variant: str, label: VariantLabel) -> dict[str, list[TrialResult]]:
    by_case: dict[str, list[TrialResult]] = {}
    for result in results:
        if result.variant == variant:
            by_case.setdefault(result.case, []).append(_relabelled(result, label))
    return by_case


def _candidates(variants: Sequence[VariantLabel]) -> list[str]:
    return [label.name for label in variants if not label.is_baseline]


def _counterpart(name: str, earlier: Sequence[VariantLabel], source: str) -> str:
    """The earlier eval's only variant, or else the one of that name."""
    names = _candidates(earlier)
    if len(names) == 1 or name in names:
        return name if name in names else names[0]
    missing = "the later eval does not name one" if name in ("", CANDIDATE.name) else f"none is {one_line(name)!r}"
    message = f"{source} has the variants {one_line(', '.join(names))}, and {missing}"
    raise UsageError(message, "Give both evals the same --agent and --model.")


def _relabelled(saved: TrialResult, label: VariantLabel) -> TrialResult:
    """The trial in another variant, with every check scored, as in the trial that it is now compared with."""
    result = replace(saved, variant=label.name)
    unscored = [check for check in result.checks if not check.scored]
    if unscored and not result.is_error:
        result.checks = [replace(check, scored=True) for check in result.checks]
        result.add(
            Findings(assertions=[AssertionResult(check.name, check.outcome, check.evidence) for check in unscored])
        )
        result.set_score()
        result.error = result.fault if result.is_error else result.error
    return result


def join_results(paths: Sequence[Path]) -> tuple[EvalOutcome, list[str]]:
    """One outcome, and notes on how it was made.

    Files are shards of one eval, until one repeats a case or a shard. That starts a later eval, whose baseline is the
    earlier one.
    """
    evals = _by_eval(paths)
    notes = _check_shards(evals)
    if len(evals) == 1:
        return _side_by_side(evals[0]), notes
    earlier, later = map(_side_by_side, evals)
    against, cases, names = ", ".join(map(str, evals[0])), set(later.cases), _candidates(later.variants)
    if dropped := [case for case in earlier.cases if case not in cases]:
        notes.append(f"left out {count(len(dropped), 'case')} of the earlier result: {one_line(', '.join(dropped))}")
    notes.append(f"the baseline is {against}, and the candidate is {', '.join(map(str, evals[1]))}")
    variants, results = list[VariantLabel](), list[TrialResult]()
    for name, (own, baseline) in zip(names, with_baselines(names), strict=True):
        source = _counterpart(name, earlier.variants, against)
        variants += [own, baseline]
        saved = _by_case(earlier.results, source, baseline)
        for case, trials in _by_case(later.results, name, own).items():
            results += [*trials, *(same := trials_of_same_case(CaseSigns.of(trials), saved))]
            if case in saved and not same:
                notes.append(f"{one_line(case)} has no baseline: it had another prompt, or other checks")
    outcome = EvalOutcome(
        cases=later.cases, variants=variants, results=results, load_errors=later.load_errors, against=against
    )
    return outcome, notes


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
        if _candidates(saved.summary.variants) != _candidates(first.summary.variants):
            raise UsageError(
                f"{first_path} and {path} are not shards of one eval: their variants differ",
                "Give each shard the same --agent and --model, in the same order.",
            )
    paths = {saved.shard_of: str(path) for path, saved in shards.items() if saved.shard_of}
    if len(paths) > 1:
        raise UsageError(
            f"{' and '.join(paths.values())} are not shards of one eval: their skills, cases, agents or models differ",
            "Run every shard on the same files, with the same flags.",
        )
    labels: dict[str, VariantLabel] = {}  # A shard may have no trial of a baseline.
    for label in (label for saved in shards.values() for label in saved.summary.variants):
        labels[label.name] = label if label.against else labels.get(label.name, label)
    falls = [saved.summary.falls for saved in shards.values() if saved.summary.falls is not None]
    return EvalOutcome(
        variants=list(labels.values()),
        cases=[name for saved in shards.values() for name in saved.cases],
        results=[result for saved in shards.values() for result in saved.results],
        load_errors=list(dict.fromkeys(error for saved in shards.values() for error in saved.load_errors)),
        against=first.against,
        edits=list(dict.fromkeys(edit for saved in shards.values() for edit in saved.summary.edits)),
        falls=[fall for own in falls for fall in own] if falls else None,
        stopped_after=min(filter(None, (saved.summary.stopped_after for saved in shards.values())), default=None),
    )


def _check_shards(evals: Sequence[dict[Path, SavedEval]]) -> list[str]:
    """Notes on the baseline's missing shards. One of the candidate could hide a failure, so it is an error."""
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
