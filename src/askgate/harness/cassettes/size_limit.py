"""Keeping a cassette small enough for `replay` to read it."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from askgate.harness.cassettes import format
from askgate.harness.cassettes.format import Cassette
from askgate.harness.cassettes.plain_replay import failures_in_replay
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.verdict import Failure, Findings
from askgate.support.files import MIB
from askgate.support.text import count


def within_limit(cassette: Cassette, path: Path, result: RunResult) -> tuple[Cassette, Findings]:
    """The text of files is left out as far as needed: the largest first, and those that assertions name last."""
    excess = len(format.encoded(cassette)) - format.MAX_BYTES
    if excess <= 0:
        return cassette, Findings()
    assertions = str(cassette.scenario.get("assert"))
    left_out = set()
    for file in sorted(cassette.artifacts, key=lambda file: (file.path in assertions, -file.bytes)):
        if excess > 0 and file.body:
            excess -= len(msgspec.json.encode(file.body)) - len("null")
            left_out.add(file.path)
    artifacts = [replace(file, body=None) if file.path in left_out else file for file in cassette.artifacts]
    cassette = replace(cassette, artifacts=artifacts)
    reason = f"to stay within {format.MAX_BYTES // MIB} MiB, it holds no text of {count(len(left_out), 'file')}"
    if excess > 0:
        return cassette, Findings(failures=[Failure("too large", f"the cassette is too large, although {reason}")])
    failures = []
    if result.passed:
        unmet = failures_in_replay(cassette, path)
        failures = [Failure("too large", f"the cassette fails because, {reason}: {one.message}") for one in unmet]
    return cassette, Findings(failures=failures, warnings=[f"the cassette is incomplete: {reason}"])
