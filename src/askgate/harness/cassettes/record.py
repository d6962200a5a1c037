"""Running a scenario live and keeping it as a cassette."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from askgate.harness.agents.factory import CLAUDE
from askgate.harness.assertions.evidence import Evidence
from askgate.harness.assertions.judge import carry_judgements
from askgate.harness.cassettes.fingerprint import digest, skill_fingerprint
from askgate.harness.cassettes.format import SUFFIX, Cassette, write_cassette
from askgate.harness.cassettes.frozen import frozen_scenario, replay_cassette
from askgate.harness.cassettes.places import Places
from askgate.harness.cassettes.redaction import Redactor
from askgate.harness.cassettes.scrubbing import Scrubber, stable_names, with_stable_ids, with_strings
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.models.recorded import RecordedTurn
from askgate.harness.models.recording import Recorder
from askgate.harness.runs.folder import slug
from askgate.harness.runs.live import ModelEndpoint, Observer, scripted_stand_in
from askgate.harness.runs.result import RunResult
from askgate.harness.scenarios.running import run_scenario
from askgate.harness.scenarios.scenario import Scenario, scenario_to_data
from askgate.harness.spec import RunSpec

_OWN_PROTOCOLS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_SIDE_OPENING_CHARS = 400  # Enough to tell side calls apart, which can quote the whole conversation.


def why_no_rerun(spec: RunSpec) -> str | None:
    if spec.agent != CLAUDE or spec.agent_cmd:
        return "the model's responses can be recorded only for Claude Code"
    provider = next((name for name in _OWN_PROTOCOLS if os.environ.get(name, "0") not in ("", "0")), None)
    return f"the provider that {provider} selects cannot be proxied" if provider and not spec.model_script else None


def live_model(spec: RunSpec, workspace: Path) -> ModelEndpoint:
    """The scenario's script, or else its real provider."""
    if scripted := scripted_stand_in(spec, workspace):
        return scripted
    from askgate.harness.models.proxy import Proxy

    return ModelEndpoint(Proxy(), "live")


def default_cassette_path(scenario: Scenario) -> Path:
    folder = scenario.path.parent if scenario.path else Path.cwd()
    return folder / "cassettes" / f"{slug(scenario.name)}{SUFFIX}"


def record_scenario(
    scenario: Scenario,
    fallback: GateDecider,
    runs_root: Path,
    out: Path,
    patterns: Sequence[re.Pattern[str]],
    allow_failing: bool,
    observe: Observer | None,
    cap_usd: float | None,
) -> tuple[RunResult, bool]:
    """The result, and whether `out` was written: only if the run passed, or under `allow_failing`."""
    recorders: list[Recorder] = []

    def recording(spec: RunSpec, workspace: Path) -> ModelEndpoint | None:
        if why_no_rerun(spec):
            return scripted_stand_in(spec, workspace)
        model = live_model(spec, workspace)
        recorders.append(Recorder(model.backend))
        return model._replace(backend=recorders[0])

    capped = scenario if cap_usd is None else scenario.capped(cap_usd)  # A batch's share is no part of a cassette.
    result, evidence = run_scenario(capped, fallback, runs_root, observe=observe, stand_in=recording)
    if result.passed or allow_failing:
        cassette = make_cassette(scenario, result, evidence, recorders[0].turns if recorders else None, out, patterns)
        if result.passed:
            replayed, _ = replay_cassette(cassette, out, frozen_scenario(cassette, out))
            for failure in replayed.verdict.failures:
                result.fail("redaction", f"without its secrets and paths the recording fails: {failure.message}")
        if cassette.no_rerun:
            result.warnings.append(f"`replay --rerun` will not be possible: {cassette.no_rerun}")
        if result.passed or allow_failing:
            write_cassette(cassette, out)
            return result, True
    result.warnings.append(f"{out} was not written; --allow-failing keeps a failed run")
    return result, False


def make_cassette(
    scenario: Scenario,
    result: RunResult,
    evidence: Evidence,
    turns: list[RecordedTurn] | None,
    out: Path,
    patterns: Sequence[re.Pattern[str]],
) -> Cassette:
    folder, source = Path(os.path.abspath(out)).parent, scenario.path and Path(os.path.abspath(scenario.path))
    places = Places(scenario.spec, source.parent if source else None, Path(f"{result.out_dir}"))
    scrubber = Scrubber(places, Redactor(patterns))
    whole = Cassette(
        scenario=scenario_to_data(scenario, folder),
        source=os.path.relpath(source, folder) if source else None,
        source_digest=digest(source) if source else None,
        fingerprint=skill_fingerprint(scenario.spec.plugins),
        events=with_stable_ids(evidence.events),
        inputs=evidence.inputs,
        files=evidence.files,
        artifacts=evidence.artifacts,
        unresolved=evidence.unresolved,
        judgements=evidence.judgements,
        responses=turns,
        no_rerun=why_no_rerun(scenario.spec),
    )
    cassette = scrubber.data(with_strings(whole, Cassette, stable_names(evidence.events)), Cassette)
    judged = replace(evidence, judgements=cassette.judgements)
    cassette.judgements = carry_judgements(judged, cassette.evidence(cassette.events))
    if cassette.responses:  # Cut only now: half a secret would not be recognised.
        cassette.responses = [
            replace(turn, opening=turn.opening[:_SIDE_OPENING_CHARS]) if turn.side else turn
            for turn in cassette.responses
        ]
    return cassette
