"""Replaying and rerunning cassette files."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from askgate.harness.cases.scenario import Scenario, as_checks
from askgate.harness.cassettes import version_1
from askgate.harness.cassettes.format import Cassette, read_cassette, write_cassette
from askgate.harness.cassettes.plain_replay import add_verdicts, replay_cassette
from askgate.harness.cassettes.source import (
    CurrentScenario,
    as_redacted,
    current_scenario,
    edited_case_file,
    missing_scenario,
    with_accepted,
)
from askgate.harness.cassettes.staleness import Staleness
from askgate.harness.checks.evidence import Evidence
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.verdict import Failure, Findings
from askgate.llm.model import Model

if TYPE_CHECKING:
    from askgate.harness.cassettes.playback import RerunTrust


class Replayer:
    """One batch of replays. With `strict`, a cassette below one of `folders` must also have its scenario file."""

    def __init__(
        self,
        *,
        strict: bool = False,
        folders: Sequence[Path] = (),
        assert_from: Path | None = None,
        keep_evidence: bool = False,
    ) -> None:
        self.evidence: dict[str, Evidence] = {}  # Of each plain replay, by run id, if it is to be kept for a page.
        self.accepted: list[Path] = []
        self._strict, self._keep_evidence = strict, keep_evidence
        self._folders = [os.path.abspath(folder) for folder in folders]
        self._staleness = Staleness()
        self._other_checks = None  # The assertions and rules of `assert_from`.
        if assert_from:
            from askgate.harness.cases.loading import load_assertions

            self._other_checks = load_assertions(assert_from)

    def replay(self, path: Path, *, judge: Model | None = None) -> RunResult:
        cassette = read_cassette(path)
        current = current_scenario(cassette, path)
        scenario = self._scenario_to_check(cassette, path, current)
        judging = add_verdicts(cassette, path, scenario, judge) if judge else None
        result, evidence = replay_cassette(cassette, path, scenario)
        if judging:
            result.add(judging)
        if self._keep_evidence:
            self.evidence[result.run_id] = evidence
        result.add(self._findings(cassette, path, self._changes(cassette, path, current)))
        return result

    def prepare_rerun(
        self, path: Path, trust: "RerunTrust", runs_root: Path, *, accept: bool = False
    ) -> Callable[[], RunResult]:
        """The function that reruns a cassette. What cannot be rerun is refused before anything starts."""
        from askgate.harness.cassettes.rerun import Rerun, check_origin, check_rerun

        cassette = read_cassette(path)
        current = current_scenario(cassette, path, must_read=True, upgrading=accept)
        scenario = self._scenario_to_check(cassette, path, current)
        check_origin(scenario.spec, current.written, path)
        check_rerun(cassette, path, scenario, trust)
        from_file = current.scenario.assertions if current.written else None
        if self._other_checks:
            from_file, _ = self._other_checks
        changes = self._changes(cassette, path, current)

        def rerun() -> RunResult:
            run = Rerun(cassette, path, scenario, trust, from_file, current.written)
            result = run.run(runs_root)
            added = dict.fromkeys(f"the outcome of the new command `{outcome.run}`" for outcome in run.new_outcomes)
            taken = [*changes, *added]
            if not (accept and taken and result.passed):
                result.add(self._findings(cassette, path, changes))
                return result
            extended = replace(cassette, commands=[*cassette.commands, *run.new_outcomes])
            write_cassette(with_accepted(taken, extended, path, current, run.scrub), path)
            self.accepted.append(path)
            result.warnings += [f"accepted: {change}" for change in taken]
            result.add(self._findings(cassette, path, []))
            return result

        return rerun

    def _scenario_to_check(self, cassette: Cassette, path: Path, current: CurrentScenario) -> Scenario:
        scenario = as_redacted(current.scenario, cassette, path) if current.written else current.scenario
        if not self._other_checks:
            return scenario
        assertions, rules = self._other_checks
        # A stall is waived by an assertion, so the cassette's waiver goes with the others.
        spec = replace(scenario.spec, rules=scenario.spec.rules if rules is None else rules, allow_stall=False)
        return replace(scenario, checks=as_checks(assertions), spec=spec)

    def _changes(self, cassette: Cassette, path: Path, current: CurrentScenario) -> list[str]:
        changes = list(self._staleness.changes(cassette, path, *current))
        return changes if self._other_checks else [*changes, *version_1.edited_scenario(cassette, path)]

    def _findings(self, cassette: Cassette, path: Path, changes: list[str]) -> Findings:
        next_step = "record it again"
        if cassette.responses is not None:
            next_step += ", or use --rerun --accept if that is harmless"
        stale, warnings = [f"{change}; {next_step}" for change in changes], []
        if edited := edited_case_file(cassette, path):
            stale.append(f"{edited} changed since the recording; record it again with `askgate eval --record`")
        if gone := missing_scenario(cassette, path):
            if self._strict and any(map(Path(os.path.abspath(path)).is_relative_to, self._folders)):
                stale.append(f"its scenario {gone} is gone; record that under its new name, or delete {path}")
            elif version_1.treatment_of(cassette).follows_its_scenario_file:
                warnings.append(f"its scenario {gone} is gone, so the cassette's own assertions and rules apply")
        if self._strict:
            return Findings(failures=[Failure("stale", message) for message in stale], warnings=warnings)
        return Findings(warnings=stale + warnings)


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

    from askgate.harness.cassettes.playback import RerunTrust
    from askgate.harness.runs.folder import default_runs_root

    return replayer.prepare_rerun(path, RerunTrust(allow_unsandboxed), runs_root or default_runs_root())()
