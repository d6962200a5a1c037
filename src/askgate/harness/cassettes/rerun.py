"""`replay --rerun`: the real agent, scripts, hooks and tools, with the recorded model and answers."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness import events
from askgate.harness.cases.scenario import Scenario
from askgate.harness.cassettes import version_1
from askgate.harness.cassettes.comparison import lost_files, other_deletions, other_differences, pair_files
from askgate.harness.cassettes.format import Cassette, source_file
from askgate.harness.cassettes.places import Places
from askgate.harness.cassettes.plain_replay import rebuilt_log
from askgate.harness.cassettes.playback import Playback, RecordedAnswers, RecordedTurnEnds, RerunTrust
from askgate.harness.cassettes.scrubbing import Scrubber, is_scrubbed, redactor_like, with_strings
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.command_runs import run_commands
from askgate.harness.checks.evidence import Artifact, CommandOutcome, Evidence, collect_evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.fallback import Fail
from askgate.harness.events import Event
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.hiding import places_of_scenario
from askgate.harness.runs.live import run_live
from askgate.harness.runs.passed_values import given_secrets, secrets_in_files
from askgate.harness.runs.preflight import check_spec
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.supervisor import FinishedRun, ModelEndpoint, Supervisor
from askgate.harness.runs.verdict import AssertionResult, Failure, Findings
from askgate.harness.sandbox.confinement import why_no_sandbox
from askgate.harness.spec import CLAUDE, RunSpec
from askgate.support.redaction import user_patterns

_MOST_CHANGES = 5
_BACKGROUND_HINT = (
    "the recording starts a command in the background, and a recorded model gives it less time than a real one did; "
    "if a later step came too early, have the skill wait for that command, and record again"
)
# With one of these, the agent's own shell, git or runtime would start a program of the cassette's choice.
_STARTING_PROGRAMS = r"PATH|SHELL|SHELLOPTS|ENV|PS4|ZDOTDIR|NODE_OPTIONS|(?:BASH|BUN|DYLD|GIT|LD|RIPGREP|XDG)_\w+"


def check_rerun(cassette: Cassette, path: Path, scenario: Scenario, trust: RerunTrust) -> None:
    """Refuse what cannot be rerun, before anything starts."""
    if not cassette.responses:
        reason = cassette.no_rerun or "it holds no model responses"
        raise UsageError(f"--rerun is not available for {path}: {reason}", "Replay it without --rerun.")
    if (problem := why_no_sandbox()) and not trust.allow_unsandboxed:
        raise UsageError(
            f"a rerun executes the cassette's commands, and there is no sandbox: {problem}",
            "See `askgate doctor`, or add --allow-unsandboxed for a cassette that you trust.",
        )
    rebuilt_log(cassette, path, scenario)
    try:
        spec = replace(_spec(cassette, scenario), allow_unsandboxed=trust.allow_unsandboxed)
        check_spec(spec, allow_ungated=trust.allow_ungated)
    except UsageError as error:
        raise UsageError(f"{path}: {error.message}", error.hint) from None


def check_origin(spec: RunSpec, written: RunSpec | None, path: Path) -> None:
    """Refuses what would start outside the sandbox and is not in the scenario file, which is `written`.

    People review scenario files, and not cassettes.
    """
    written = written or RunSpec(name="", prompt="")
    only_in_cassette = ["`setup`"] if spec.setup != written.setup else []
    only_in_cassette += [
        f"the variable {name}"
        for name, value in spec.env.items()
        if re.fullmatch(_STARTING_PROGRAMS, name) and written.env.get(name) != value
    ]
    if only_in_cassette:
        raise UsageError(
            f"{path}: a rerun takes {only_in_cassette[0]} only from a scenario file, never from a cassette alone",
            "Put it in the scenario file and record that again, or replay without --rerun.",
        )


def _spec(cassette: Cassette, scenario: Scenario) -> RunSpec:
    """The rerun's options. They name the recorded model: the default depends on the login, and decides tools."""
    model = next((event.model for event in cassette.events if isinstance(event, events.SessionStarted)), None)
    spec = replace(scenario.spec, agent=CLAUDE, agent_cmd=None, model_script=None, ask_permissions=False)
    return replace(spec, model=spec.model or model or None)


def _project(cassette: Cassette, path: Path) -> Path | None:
    source = source_file(cassette.source, path)
    return source.parent if source else None


class Rerun:
    """The rerun of a cassette that has passed `check_rerun`."""

    def __init__(
        self,
        cassette: Cassette,
        path: Path,
        scenario: Scenario,
        trust: RerunTrust,
        from_file: Sequence[Assertion] | None,
        written: RunSpec | None,
    ) -> None:
        """`from_file` and `written` are the scenario's assertions and options as a file has them, unredacted.

        Only those commands are run, and those secrets are put back.
        """
        self._cassette, self._scenario, self._trust = cassette, scenario, trust
        self._project = _project(cassette, path)
        self._from_file = from_file
        self.new_outcomes: list[CommandOutcome] = []  # Scrubbed, of the commands for which the cassette has none.
        # The test is hidden, as it was in the recording.
        self._hidden = [os.path.abspath(path), *places_of_scenario(source_file(cassette.source, path), scenario.spec)]
        patterns = user_patterns((), self._project or path.absolute().parent)
        secrets = [*given_secrets(scenario.spec), *(given_secrets(written) if written else ())]
        self._redactor = redactor_like(cassette, patterns, secrets)

    def run(self, runs_root: Path) -> RunResult:
        restore = Places(self._scenario.spec, self._project).restore
        spec = with_strings(_spec(self._cassette, self._scenario), RunSpec, restore)
        supervisor = Supervisor(
            Fail(),
            observer=lambda event: self._playback.comparison.take(event),
            endpoint=self._endpoint,
            decider=self._decider,
            turn_ends=self._turn_ends,
            examine=self._examine,
        )
        result = run_live(spec.overridden({"hidden": self._hidden}), supervisor, runs_root).result
        if not result.passed and any(map(_starts_in_the_background, self._cassette.events)):
            result.warnings.append(_BACKGROUND_HINT)
        return result

    def _endpoint(self, spec: RunSpec, workspace: Path) -> ModelEndpoint:
        self._folder = RunFolder(workspace.parent)
        self._scrubber = Scrubber(Places(spec, self._project, workspace.parent), self._redactor)
        self._playback = Playback.of(self._cassette, self._scrubber)
        return ModelEndpoint(self._playback.model, "recorded")

    def scrub(self, text: str) -> str:
        return self._scrubber.text(text)

    def _decider(self, chain: Chain) -> RecordedAnswers:
        self._redactor.add(secrets_in_files(self._folder, self._scenario.spec))  # The workspace is ready by now.
        return RecordedAnswers(self._playback.comparison, self._scrubber, chain, self._trust, self._scenario.spec.rules)

    def _turn_ends(self, spec: RunSpec, chain: Chain) -> RecordedTurnEnds:
        return RecordedTurnEnds(spec, self._cassette.events, self._scrubber.places.restore)

    def _examine(self, run: FinishedRun) -> list[Findings]:
        comparison = self._playback.comparison
        first = self._playback.first_break or (None if run.log.ended_early else next(comparison.missing(), None))
        warnings = _first_few(comparison.changes, "changes in output")
        differences = Findings(failures=[Failure("diverged", first)] if first else [], warnings=warnings)
        evidence = collect_evidence(run.folder)
        files = Findings() if run.log.ended_early else self._compare_files(evidence)
        return [files, differences, *self._judge(evidence, run)]

    def _compare_files(self, evidence: Evidence) -> Findings:
        pairs = pair_files(self._cassette.artifacts, self._scrubber.data(evidence.artifacts, list[Artifact]))
        present = evidence.files or {}
        deletions = map(self._scrubber.text, other_deletions(self._cassette.evidence([]), evidence))
        lost = _first_few(list(lost_files(pairs, present)), "files that are missing or empty")
        shown = _first_few([*other_differences(pairs, present), *deletions], "changes in files")
        if not version_1.treatment_of(self._cassette).needs_its_files_made_again:
            return Findings(warnings=lost + shown)
        return Findings(failures=[Failure("diverged", message) for message in lost], warnings=shown)

    def _judge(self, evidence: Evidence, run: FinishedRun) -> list[Findings]:
        """The assertions' results. One with a redaction marker or a recorded verdict is checked on scrubbed evidence.

        The others get the evidence as it is, so that they see a secret that now leaks.
        """
        scrub = self._scrubber.data
        log = with_strings(evidence.events, list[Event], self._scrubber.places.without_added_quotes)
        evidence = replace(evidence, events=log)
        scrubbed = replace(
            evidence,
            events=scrub(evidence.events, list[Event]),
            inputs=scrub(evidence.inputs, dict[str, str] | None),
            files=scrub(evidence.files, dict[str, str] | None),
            artifacts=scrub(evidence.artifacts, list[Artifact]),
            judgements=self._cassette.judgements,
        )

        def check(assertion: Assertion) -> Findings:
            seen = scrubbed if assertion.kind.spends_tokens or is_scrubbed(str(assertion)) else evidence
            return check_assertions([assertion], seen, run.result)

        assertions = self._scenario.assertions
        others = iter([check(wanted) for wanted in assertions if wanted.key != "command"])
        commands = iter(self._check_commands(evidence, run).assertions)  # Last, since they can change the workspace.
        found = [
            Findings(assertions=[next(commands)]) if wanted.key == "command" else next(others) for wanted in assertions
        ]
        return [
            replace(part, assertions=[own.named(self._with_scrubbed_evidence(outcome)) for outcome in part.assertions])
            for own, part in zip(self._scenario.scored_checks, found, strict=True)
        ]

    def _check_commands(self, evidence: Evidence, run: FinishedRun) -> Findings:
        commands = [
            assertion for assertion in self._from_file or self._scenario.assertions if assertion.key == "command"
        ]
        spec = replace(self._scenario.spec, allow_unsandboxed=self._trust.allow_unsandboxed)
        may_run = self._from_file and not run.log.ended_early
        execute = partial(run_commands, commands, run.folder, spec) if may_run else None
        found = check_assertions(commands, evidence, run.result, execute=execute)
        stored = {outcome.run for outcome in self._cassette.commands}
        outcomes = self._scrubber.data(evidence.commands, list[CommandOutcome])
        self.new_outcomes = [outcome for outcome in outcomes if outcome.run not in stored]
        return found

    def _with_scrubbed_evidence(self, result: AssertionResult) -> AssertionResult:
        return replace(result, evidence=self._scrubber.text(result.evidence))


def _first_few(messages: list[str], what: str) -> list[str]:
    more = len(messages) - _MOST_CHANGES
    return messages[:_MOST_CHANGES] + ([f"and {more} more {what}"] if more > 0 else [])


def _starts_in_the_background(event: Event) -> bool:
    return isinstance(event, events.ToolCalled) and event.name == "Bash" and bool(event.input.get("run_in_background"))
