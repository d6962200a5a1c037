"""One run as it was stored, in a run folder, a cassette or a host's transcript."""

import os
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import convert, to_builtins
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cassettes.api import Replayer
from askgate.harness.cassettes.format import find_cassettes, read_cassette
from askgate.harness.cassettes.places import Places
from askgate.harness.cassettes.scrubbing import Scrubber, stable_names, with_strings
from askgate.harness.checks.evidence import Artifact, Evidence, collect_evidence, deleted_files
from askgate.harness.events import Event, RunStarted
from askgate.harness.runs.folder import RunFolder, find_run, list_runs
from askgate.harness.runs.passed_values import redacted_files
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.status import LIVE_STATES, read_status
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.transcript_events import transcript_events
from askgate.harness.runs.verdict import Failure, Findings
from askgate.support.redaction import for_sharing
from askgate.transcripts.files import is_transcript, read_conversation

_WORKSPACE = "/@run/work"  # As a cassette names it.


class StoredRun(NamedTuple):
    result: RunResult
    evidence: Evidence
    folder: RunFolder | None = None
    is_transcript: bool = False  # A real conversation, which has no verdict, files or cost.

    @property
    def deleted(self) -> list[str]:
        return deleted_files(self.evidence)

    def portable(self) -> "StoredRun":
        """The run with paths, ids and secrets as a cassette has them, so that two runs can be compared."""
        start = next((event for event in self.evidence.events if isinstance(event, RunStarted)), None)
        if self.is_transcript and start:
            inside = re.compile(re.escape(start.workspace.rstrip("/") or _WORKSPACE) + r"(?![\w.-])")
            log = for_sharing().redact_data(to_builtins(self.evidence.events), partial(inside.sub, _WORKSPACE))
            return self._replace(evidence=Evidence(events=convert(log, list[Event])))
        if self.folder is None or start is None or not self.folder.spec.exists():
            return self
        spec, stable = self.folder.read_spec(), stable_names(self.evidence.events)
        scrubber = Scrubber(Places(spec, None, Path(start.workspace).parent), for_sharing())
        redacted = redacted_files(self.folder) if self.evidence.artifacts else {}
        artifacts = [_without_secrets(artifact, redacted) for artifact in self.evidence.artifacts]
        evidence = Evidence(
            events=scrubber.data(with_strings(self.evidence.events, list[Event], stable), list[Event]),
            inputs=self.evidence.inputs,
            files=self.evidence.files,
            artifacts=scrubber.data(artifacts, list[Artifact]),
        )
        return self._replace(evidence=evidence)


def _without_secrets(artifact: Artifact, redacted: dict[str, tuple[str, str]] | None) -> Artifact:
    if redacted is None or artifact.body is None:
        return replace(artifact, body=None)
    path, body = redacted.get(artifact.path, (artifact.path, artifact.body))
    return replace(artifact, path=path, body=body)


def open_run(reference: str | None, runs_root: Path, conversation_id: str | None = None) -> StoredRun:
    """The run in a transcript, a cassette or a folder with one, or with this id or folder.

    A folder of runs means its newest, and None the newest in `runs_root`.
    """
    if reference and is_transcript(Path(reference)):
        return _from_transcript(Path(reference), conversation_id)
    if conversation_id:
        raise UsageError("--conversation needs a transcript", "Name one, or leave it out.")
    if reference is None:
        if not (runs := list_runs(runs_root)):
            raise UsageError(f"there is no run in {runs_root} yet", "Name a run or a cassette.")
        return _from_folder(runs[-1])
    if os.path.isfile(reference):
        return _from_cassette(Path(reference))
    if folder := find_run(reference, runs_root):
        return _from_folder(folder)
    if not os.path.isdir(reference):
        raise UsageError(
            f"no run or cassette found at {reference}", "Give a run's id or folder, a cassette or a transcript."
        )
    first, *others = find_cassettes([Path(reference)])
    if others:
        raise UsageError(f"{reference} holds {len(others) + 1} cassettes", f"Name one of them, such as {first}.")
    return _from_cassette(first)


def stored_result(folder: RunFolder) -> RunResult:
    status = read_status(folder)
    if folder.result.exists():
        result = folder.read(folder.result, RunResult)
        result.out_dir = str(folder.path)  # It may have moved, for one as a CI artifact.
        return result
    result = LogSummary(folder.events()).result(str(folder.path))
    if status.state in LIVE_STATES:
        result.error = None
        unfinished = Failure("unfinished", f"the run was still {status.state} when this was written")
        result.add(Findings(failures=[unfinished], expected=[failure.code for failure in result.verdict.failures]))
    return result


def _from_folder(folder: RunFolder) -> StoredRun:
    return StoredRun(stored_result(folder), collect_evidence(folder), folder)


def _from_cassette(path: Path) -> StoredRun:
    """The recorded run, with its own events: those of a replay would say that the replay answered."""
    cassette = read_cassette(path)
    return StoredRun(Replayer().replay(path), cassette.evidence(cassette.events))


def _from_transcript(path: Path, conversation_id: str | None) -> StoredRun:
    try:
        log = transcript_events(read_conversation(path, conversation_id))
    except RecursionError:
        raise UsageError(
            f"{path} has a call whose input is nested too deeply", "Remove that line from a copy."
        ) from None
    result = LogSummary(log).result(None)
    result.add(Findings(expected=[failure.code for failure in result.verdict.failures]))  # They are about a harness.
    return StoredRun(result, Evidence(events=log), is_transcript=True)
