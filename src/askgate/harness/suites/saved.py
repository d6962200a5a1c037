"""Reading the envelope that `askgate eval --output-format json` printed."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.events import Fault
from askgate.harness.runs.folder import VERSION
from askgate.harness.suites.results import TrialResult, score_of
from askgate.support.files import MIB, decode_text, read_bytes

_MAX_BYTES = 1024 * MIB
_SAVE_ONE = "Save one with: askgate eval PATH --output-format json > RESULT.json"


class SavedEval(Struct, rename="camel"):
    results: list[TrialResult]
    load_errors: list[str] = []
    against: str | None = None
    shard: Annotated[str, Meta(pattern="^[0-9]{1,6}/[0-9]{1,6}$")] | None = None

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(result.case for result in self.results))


def read_saved(path: Path) -> SavedEval:
    """Only a shard may be without trials."""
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
    return saved


def saved_baseline(path: Path) -> dict[str, list[TrialResult]]:
    """What was the candidate then, by case."""
    by_case: dict[str, list[TrialResult]] = {}
    for result in read_saved(path).results:
        if result.variant == "candidate":
            by_case.setdefault(result.case, []).append(as_baseline(result))
    return by_case


def as_baseline(result: TrialResult) -> TrialResult:
    return with_every_check_scored(replace(result, variant="baseline"))


def with_every_check_scored(result: TrialResult) -> TrialResult:
    """`--against without` leaves some checks unscored, and the trial that this one is compared with scores them all."""
    unscored = [check for check in result.checks if not check.scored]
    if not unscored or result.is_error:
        return result
    result.checks = [replace(check, scored=True) for check in result.checks]
    if all(failure.code == "assertion" for failure in result.verdict.failures):  # Any other failure scores 0.
        result.score = score_of(result.checks)
    for check in unscored:
        if check.outcome != "passed":
            result.fail("assertion", f"{check.name} {check.outcome}: {check.evidence}")
        if check.outcome == "not checked":  # An error, as in a live trial. A lower score would skew the comparison.
            result.score, result.is_error = None, True
            result.error = result.error or Fault("runtime", f"{check.name}: {check.evidence}")
    return result
