"""Reading the envelope that `askgate eval --output-format json` printed."""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.evals.results import TrialResult, score_of
from askgate.support.files import MIB, read_text

_MAX_BYTES = 1024 * MIB
_SAVE_ONE = "Save one with: askgate eval PATH --output-format json > RESULT.json"


class _Envelope(Struct):
    results: list[TrialResult]


def read_results(path: Path) -> list[TrialResult]:
    try:
        results = msgspec.json.decode(read_text(path, _MAX_BYTES), type=_Envelope).results
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not the result of an eval: {error}", _SAVE_ONE) from None
    if not results:
        raise UsageError(f"{path} holds no trial", _SAVE_ONE)
    return results


def saved_baseline(path: Path) -> dict[str, list[TrialResult]]:
    """What was the candidate then, by case."""
    by_case: dict[str, list[TrialResult]] = {}
    for result in read_results(path):
        if result.variant == "candidate":
            by_case.setdefault(result.case, []).append(_with_every_check_scored(replace(result, variant="baseline")))
    return by_case


def _with_every_check_scored(result: TrialResult) -> TrialResult:
    """As the new candidate's are. `--against without` leaves some unscored."""
    unscored = [check for check in result.checks if not check.scored]
    if unscored and not result.is_error:
        result.checks = [replace(check, scored=True) for check in result.checks]
        result.score = score_of(result.checks)
        for check in (check for check in unscored if check.outcome != "passed"):
            result.fail("assertion", f"{check.name} {check.outcome}: {check.evidence}")
    return result
