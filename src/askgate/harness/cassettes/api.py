"""Replaying cassette files, in either way."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from askgate.harness.assertions.evidence import Evidence
from askgate.harness.cassettes.fingerprint import changed_files, digest, skill_fingerprint
from askgate.harness.cassettes.format import Cassette, read_cassette
from askgate.harness.cassettes.frozen import frozen_scenario, replay_cassette
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.verdict import Failure, Findings
from askgate.harness.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from askgate.harness.cassettes.rerun_answers import Trust

_MOST_NAMES = 5


class Replayer:
    """One batch of replays. A skill that several cassettes share is read once."""

    def __init__(self, *, strict: bool = False, assert_from: Path | None = None, keep_evidence: bool = False) -> None:
        self.evidence: dict[str, Evidence] = {}  # Of each plain replay, by run id, if it is to be kept for a page.
        self._strict, self._keep_evidence = strict, keep_evidence
        self._fresh = None
        self._fingerprint: Callable[[tuple[str, ...]], dict[str, str]] = cache(skill_fingerprint)
        if assert_from:
            from askgate.harness.scenarios.loading import load_assertions

            self._fresh = load_assertions(assert_from)

    def replay(self, path: Path) -> RunResult:
        cassette, scenario = self._open(path)
        result, evidence = replay_cassette(cassette, path, scenario)
        if self._keep_evidence:
            self.evidence[result.run_id] = evidence
        return self._noting_staleness(result, cassette, path, scenario)

    def prepare_rerun(self, path: Path, trust: "Trust", runs_root: Path) -> Callable[[], RunResult]:
        """Refuses what cannot be rerun. Nothing starts until the function is called."""
        from askgate.harness.cassettes.rerun import Rerun, check_rerun

        cassette, scenario = self._open(path)
        check_rerun(cassette, path, scenario, trust)

        def rerun() -> RunResult:
            result = Rerun(cassette, path, scenario, trust).run(runs_root)
            return self._noting_staleness(result, cassette, path, scenario)

        return rerun

    def _open(self, path: Path) -> tuple[Cassette, Scenario]:
        cassette = read_cassette(path)
        scenario = frozen_scenario(cassette, path)
        if self._fresh:
            assertions, rules = self._fresh
            # A stall is waived by an assertion, so the cassette's waiver goes with the others.
            spec = replace(scenario.spec, rules=scenario.spec.rules if rules is None else rules, allow_stall=False)
            scenario = replace(scenario, assertions=assertions, spec=spec)
        return cassette, scenario

    def _noting_staleness(self, result: RunResult, cassette: Cassette, path: Path, scenario: Scenario) -> RunResult:
        changes = list(self._changes(cassette, path, scenario))
        stale = [Failure("stale", change) for change in changes]
        result.add(Findings(failures=stale) if self._strict else Findings(warnings=changes))
        return result

    def _changes(self, cassette: Cassette, path: Path, scenario: Scenario) -> Iterator[str]:
        if cassette.fingerprint is not None:
            changed = changed_files(cassette.fingerprint, self._fingerprint(tuple(scenario.spec.plugins)))
            if changed:
                names = ", ".join(changed[:_MOST_NAMES]) + (", ..." if changed[_MOST_NAMES:] else "")
                yield f"the skill changed since the recording ({names}); record it again"
        if (
            cassette.source
            and not self._fresh
            and digest(path.parent / cassette.source) not in (None, cassette.source_digest)
        ):
            yield f"{Path(cassette.source).name} changed since the recording; record again, or use --assert-from"


def replay_file(
    path: Path,
    *,
    rerun: bool = False,
    strict: bool = False,
    runs_root: Path | None = None,
    allow_unsandboxed: bool = False,
) -> RunResult:
    replayer = Replayer(strict=strict)
    if not rerun:
        return replayer.replay(path)

    from askgate.harness.cassettes.rerun_answers import Trust
    from askgate.harness.runs.folder import default_runs_root

    return replayer.prepare_rerun(path, Trust(allow_unsandboxed), runs_root or default_runs_root())()
