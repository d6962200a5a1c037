"""Keeping a run as a cassette."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.agents.traits import traits_of
from askgate.harness.cases.running import ScenarioRun
from askgate.harness.cases.scenario import Scenario
from askgate.harness.cassettes import format
from askgate.harness.cassettes.format import SUFFIX, CaseFile, Cassette, recorded_source, source_file, write_cassette
from askgate.harness.cassettes.places import Places
from askgate.harness.cassettes.plain_replay import failures_in_replay
from askgate.harness.cassettes.scrubbing import Scrubber, redacted_commands, stable_names, with_stable_ids, with_strings
from askgate.harness.cassettes.source import with_source
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.rubrics import carry_judgements
from askgate.harness.endpoints.recorded import RecordedTurn
from askgate.harness.endpoints.recording import Recorder
from askgate.harness.endpoints.server import Backend
from askgate.harness.runs.folder import slug
from askgate.harness.runs.passed_values import secret_settings
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.supervisor import ModelEndpoint, scripted_endpoint
from askgate.harness.runs.verdict import Failure, Findings
from askgate.harness.spec import RunSpec
from askgate.llm.claude_login import users_login
from askgate.support.files import MIB
from askgate.support.redaction import Redactor
from askgate.support.text import count

_OWN_PROTOCOLS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_ON = ("1", "true", "yes", "on")
_NOTHING_SEEN = "no call to the model came through the recording proxy, as with a provider that cannot be proxied"
_SIDE_OPENING_CHARS = 400  # Enough to tell side calls apart, which can quote the whole conversation.


def why_no_rerun(spec: RunSpec) -> str | None:
    if not traits_of(spec.agent_name).model_can_be_recorded:
        return "the model's responses can be recorded only for Claude Code"
    variables = {} if spec.model_script else users_login().variables
    provider = next((name for name in _OWN_PROTOCOLS if variables.get(name, "").lower() in _ON), None)
    return f"the provider that {provider} selects cannot be proxied" if provider else None


def default_cassette_path(scenario: Scenario) -> Path:
    folder = scenario.path.parent if scenario.path else Path.cwd()
    return folder / "cassettes" / f"{slug(scenario.name)}{SUFFIX}"


def refuse_to_replace_another(target: Path, scenario: Scenario) -> None:
    """Refuses to overwrite another scenario's cassette. One whose scenario is gone may be taken over."""
    owner = source_file(recorded_source(target), target)
    if owner and owner.is_file() and not (scenario.path and owner.samefile(scenario.path)):
        raise UsageError(
            f"{target} is the cassette of {os.path.relpath(owner)}, and {scenario.source} would overwrite it",
            "Give each scenario a `name` of its own, or delete that cassette.",
        )


def refuse_to_replace_no_cassette(target: Path) -> None:
    """Refuses to overwrite a file that is no cassette. One that is named as a cassette is taken for a damaged one."""
    if target.is_file() and target.stat().st_size and not target.name.endswith(SUFFIX):
        try:
            format.read_cassette(target)
        except UsageError:
            raise UsageError(f"{target} exists, and is no cassette", "Name another file, or delete it.") from None


class Tape:
    """The model's responses in one run, where the agent and its provider let them be kept."""

    def __init__(self, in_front: Callable[[Backend, Path], Backend] = lambda live, workspace: live) -> None:
        """`in_front` can put another backend before the live one."""
        self._in_front = in_front
        self._recorder: Recorder | None = None

    @property
    def turns(self) -> list[RecordedTurn] | None:
        return self._recorder.turns if self._recorder else None

    def endpoint(self, spec: RunSpec, workspace: Path) -> ModelEndpoint | None:
        endpoint = scripted_endpoint(spec, workspace)
        if why_no_rerun(spec):
            return endpoint
        if endpoint is None:
            from askgate.harness.endpoints.proxy import Proxy

            endpoint = ModelEndpoint(Proxy(), "live")
        self._recorder = Recorder(self._in_front(endpoint.backend, workspace))
        return endpoint._replace(backend=self._recorder)


class RecordingTarget(NamedTuple):
    path: Path
    patterns: Sequence[re.Pattern[str]]  # The user's own secrets.
    allow_failing: bool = False
    given: Mapping[str, Any] = {}  # What the command line added to the scenario's file.
    ran_as: RunSpec | None = None  # If the run had snapshots in place of the scenario's plugins.
    case_file: CaseFile | None = None  # Of an eval's trial.


def keep_recording(run: ScenarioRun, turns: list[RecordedTurn] | None, target: RecordingTarget) -> Path | None:
    """The cassette, which is written only if the run passed, or only its judge failed, or under `allow_failing`.

    What recording finds is added to the run's result.
    """
    scenario, result = run.scenario, run.result
    out, patterns, allow_failing, given, ran_as, case_file = target
    unjudged = not allow_failing and _lacks_only_verdicts(result, scenario)
    if unjudged:
        out = _place_for_unjudged(out)
        then = "" if out == target.path else f", and if that passes, move it to {target.path}"
        result.warnings.append(f"only the judge failed: run `askgate replay --judge {shlex.quote(str(out))}`{then}")
    if result.passed or allow_failing or unjudged:
        cassette = make_cassette(scenario, result, run.evidence, turns, out, patterns, given, ran_as, case_file)
        if result.passed:
            result.add(_broken_by_redaction(cassette, out))
        cassette, left_out = within_limit(cassette, out, result)
        result.add(left_out)
        if cassette.no_rerun:
            result.warnings.append(f"`replay --rerun` will not be possible: {cassette.no_rerun}")
        else:
            result.warnings += redacted_commands(cassette.events)
        if result.passed or allow_failing or _lacks_only_verdicts(result, scenario):
            write_cassette(cassette, out)
            return out
    result.warnings.append(f"{out} was not written; --allow-failing keeps a failed run")
    return None


def _lacks_only_verdicts(result: RunResult, scenario: Scenario) -> bool:
    """Whether only the judge failed. A recording costs money, so it is then kept, to be judged later."""
    judged = {check.label for check in scenario.checks if check.assertion.kind.spends_tokens}
    unjudged = [check for check in result.assertions if check.outcome == "not checked" and check.assertion in judged]
    return len(unjudged) == len(result.verdict.failures) > 0


def _place_for_unjudged(out: Path) -> Path:
    """Where a recording without verdicts goes. It may yet fail, so it does not replace an earlier cassette."""
    return out.with_name(f"{out.name.removesuffix(SUFFIX)}.unjudged{SUFFIX}") if out.exists() else out


def _broken_by_redaction(cassette: Cassette, out: Path) -> Findings:
    messages = (
        f"without its secrets and paths the recording fails: {failure.message}"
        for failure in failures_in_replay(cassette, out)
    )
    return Findings(failures=[Failure("redaction", message) for message in messages])


def make_cassette(
    scenario: Scenario,
    result: RunResult,
    evidence: Evidence,
    turns: list[RecordedTurn] | None,
    out: Path,
    patterns: Sequence[re.Pattern[str]],
    given: Mapping[str, Any] | None = None,
    ran_as: RunSpec | None = None,
    case_file: CaseFile | None = None,
) -> Cassette:
    source = scenario.path and Path(os.path.abspath(scenario.path))
    places = Places(ran_as or scenario.spec, source.parent if source else None, Path(f"{result.out_dir}"))
    scrubber = Scrubber(places, Redactor(patterns, evidence.secrets))
    if flagged := secret_settings(scenario.spec).keys() & (given := given or {}).get("env", {}):
        markers = {"env": given["env"] | {name: scrubber.redactor.marker(given["env"][name]) for name in flagged}}
        scenario, given = scenario.overridden(markers), {**given, **markers}  # However short the value is.
    whole = Cassette.of(
        {},
        replace(evidence, events=with_stable_ids(evidence.events)),
        responses=turns or None,
        no_rerun=why_no_rerun(scenario.spec) or (None if turns else _NOTHING_SEEN),
    )
    cassette = scrubber.data(with_strings(whole, Cassette, stable_names(evidence.events)), Cassette)
    judged = replace(evidence, judgements=cassette.judgements)
    cassette.judgements = carry_judgements(judged, cassette.evidence(cassette.events))
    if cassette.responses:  # Cut only now: half a secret would not be recognised.
        cassette.responses = [
            replace(turn, opening=turn.opening[:_SIDE_OPENING_CHARS]) if turn.side else turn
            for turn in cassette.responses
        ]
    if case_file:
        cassette.case_file = replace(case_file, path=scrubber.text(case_file.path))
    return with_source(cassette, out, scenario, given, scrubber.text)


def within_limit(cassette: Cassette, path: Path, result: RunResult) -> tuple[Cassette, Findings]:
    """A cassette small enough to be read. Files lose their text: the largest first, and asserted ones last."""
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
        failures = [
            Failure("too large", f"the cassette fails because, {reason}: {failure.message}") for failure in unmet
        ]
    return cassette, Findings(failures=failures, warnings=[f"the cassette is incomplete: {reason}"])
