"""Findings that a replay could not work out again, such as a judge's. They are kept with the evidence."""

from askgate.harness.checks.kinds import Finding
from askgate.harness.checks.run_view import RunView
from askgate.support.json_text import compact_json

NOT_JUDGED = "no model has judged this on this run; that takes a finished `eval`, `run` or `record`"


def key_for(*parts: object) -> str:
    """The parts say what was asked and of which files. They must read the same once a cassette is redacted."""
    from hashlib import sha256

    return sha256(compact_json(parts).encode("utf-8", "replace")).hexdigest()[:24]


def kept(run: RunView, key: str) -> Finding | None:
    match run.evidence.judgements.get(key):
        case [bool(holds), str(evidence)]:
            return Finding(holds, evidence)
    return None


def keep(run: RunView, key: str, finding: Finding) -> Finding:
    run.evidence.judgements[key] = [finding.holds, finding.evidence]
    return finding
