"""The log of an eval's finished trials, from which `--resume` goes on.

Each line is a `LogEntry`. A trial is reused for a week, while its case, snapshots, agent and model are the same.
"""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from threading import Lock

import msgspec
from msgspec import Struct

from askgate.errors import RunError, UsageError
from askgate.harness.agents.claude.checks import diagnose_agent
from askgate.harness.spec import CLAUDE, RunSpec
from askgate.harness.suites.digests import json_digest, judge_digest, trial_digest
from askgate.harness.suites.first_digests import first_digest
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.trials import Trial

VERSION = 1
_WEEK_S = 7 * 86_400
_TIME = "%Y%m%d-%H%M%S-%f"


class _Version(Struct):
    version: int


class LogEntry(_Version):
    digest: str
    result: TrialResult
    judge: str | None = None  # The digest of how it was judged. In a log of askgate 0.1, `digest` covers that.


class TrialLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock, self._opened = Lock(), time.time()
        self._known: dict[str, str] = {}
        self._versions: dict[str, str] = {}  # By agent. These two are what this eval has seen.
        self._served: dict[tuple[str, str | None], set[str]] = {}  # By agent, and the model that was asked for.

    @classmethod
    def of(cls, store: Path, command: Sequence[object], *, resume: bool) -> "TrialLog":
        """A new log, or with `resume` the latest if there is one. `command` is what tells one eval from another."""
        earlier = store.glob(f"{json_digest(command)}-*.jsonl") if resume else ()
        return cls(max(earlier, default=store / f"{json_digest(command)}-{datetime.now(UTC):{_TIME}}.jsonl"))

    @property
    def started(self) -> float:
        """When the eval first began, in seconds since the epoch."""
        return datetime.strptime(self.path.stem.partition("-")[2], _TIME).replace(tzinfo=UTC).timestamp()

    def kept(self, trial: Trial) -> TrialResult | None:
        """The result that an earlier eval has for the trial, if it still holds. A later `add` can end that."""
        entry = self._entry(trial)
        is_judged = entry and entry.judge in (None, judge_digest(trial.case)) and not entry.result.is_error
        return entry.result if entry and is_judged else None

    def finished_run(self, trial: Trial) -> TrialResult | None:
        """An earlier result of which the run still holds, even if the judge's verdicts do not."""
        entry = self._entry(trial)
        return entry.result if entry else None

    def _entry(self, trial: Trial) -> LogEntry | None:
        digest = trial_digest(trial.case, self._known)  # In any event, so that it is taken before the first run.
        if not (logged := self._earlier.get((trial.case.name, trial.variant.name, trial.number))):
            return None
        if digest not in logged and any(entry.judge is None for entry in logged.values()):
            digest = first_digest(trial.case, self.started, is_baseline=trial.variant.is_baseline) or ""
        entry = logged.get(digest)
        return entry if entry and self._is_current(entry.result, trial.case.scenario.spec) else None

    def _is_current(self, result: TrialResult, spec: RunSpec) -> bool:
        if spec.agent_name == CLAUDE and result.agent_version and CLAUDE not in self._versions:
            installed = diagnose_agent()
            self._versions[CLAUDE] = installed.detail.split()[0] if installed.ok else ""
        version, served = self._versions.get(spec.agent_name), self._served.get((spec.agent_name, spec.model))
        started = datetime.fromisoformat(result.started_at).timestamp() if result.started_at else self.started
        return (
            self._opened - started < _WEEK_S
            and (not version or result.agent_version in (None, version))
            and (not served or result.served_model in (None, *served))
        )

    @cached_property
    def _earlier(self) -> dict[tuple[str, str, int], dict[str, LogEntry]]:
        earlier: dict[tuple[str, str, int], dict[str, LogEntry]] = {}
        for entry in self.entries():
            if not (result := entry.result).is_error or result.judge_failed:
                earlier.setdefault((result.case, result.variant, result.trial), {})[entry.digest] = entry
        return earlier

    def add(self, trial: Trial, result: TrialResult, *, is_new_run: bool = True) -> None:
        spec = trial.case.scenario.spec
        if is_new_run and result.agent_version:
            self._versions[spec.agent_name] = result.agent_version
        if is_new_run and result.served_model:
            self._served.setdefault((spec.agent_name, spec.model), set()).add(result.served_model)
        entry = LogEntry(VERSION, trial_digest(trial.case, self._known), result, judge_digest(trial.case))
        # The newline comes first, so that an earlier line which a kill cut short cannot spoil this one.
        line = b"\n" + msgspec.json.encode(entry)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock, self.path.open("ab") as file:
                file.write(line)
        except OSError as error:
            raise RunError(f"cannot keep the trial in {self.path}: {error.strerror}", "Check the disk.") from None

    def entries(self) -> Iterator[LogEntry]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for line in file:
                try:
                    if msgspec.json.decode(line, type=_Version).version > VERSION:
                        raise UsageError(f"a later askgate wrote {self.path}", "Upgrade, or leave out --resume.")
                    entry = msgspec.json.decode(line, type=LogEntry)
                except (msgspec.DecodeError, UnicodeError):  # That trial runs again.
                    continue
                yield entry
