"""From paths and flags to the trials of an eval. Nothing is started here."""

import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases.importers.cases import Case, Trust
from askgate.harness.cases.importers.suites import load_suites
from askgate.harness.cases.refusals import check_scenario
from askgate.harness.spec import CLAUDE
from askgate.harness.suites.arms import Arm
from askgate.harness.suites.baselines import Pair, pairing_for
from askgate.harness.suites.trials import CANDIDATE, Trial, shard

BASELINE = "baseline"
STORE = ".askgate-evals"  # In the folder of runs.
_RUNS = 3
_UNCHANGED = (
    "the baseline has the same files, so only chance can differ. If the edit is committed, name an earlier commit"
)
_REAL_JUDGE = "the model script does not play the judge, which spends tokens on your Claude login, or needs --judge-url"
_NO_CASE = (
    "It looks for evals/evals.json, cases of `claude plugin eval`, trigger sets and *.scenario.yaml.\n"
    '  To make a first case: askgate skill FOLDER "PROMPT", then askgate scaffold --out NAME.scenario.yaml'
)


class EvalOptions(Struct, frozen=True, kw_only=True):
    paths: Sequence[Path]
    runs_root: Path
    given: Mapping[str, Any] = {}  # For `RunSpec.overridden`.
    against: str | None = None
    runs: int | None = None
    case_globs: Sequence[str] = ()
    tags: Sequence[str] = ()
    shard: str | None = None
    trust: Trust = Trust()
    allow_ungated: bool = False
    record: Path | None = None

    @property
    def store(self) -> Path:
        return self.runs_root.resolve() / STORE


class PlannedCase(NamedTuple):
    case: Case
    pair: Pair
    runs: int

    @property
    def arms(self) -> dict[str, Arm]:
        return {CANDIDATE: self.pair.candidate} | ({BASELINE: self.pair.baseline} if self.pair.baseline else {})

    @property
    def notes(self) -> list[str]:
        spec, notes = self.case.scenario.spec, list(self.case.scenario.notices)
        if self.pair.note:
            notes.append(f"it has no baseline: {self.pair.note}")
        elif not spec.plugins:
            notes.append("no plugin or skill was found for it")
        if self.pair.is_unchanged:
            notes.append(_UNCHANGED)
        is_judged = any(one.kind.spends_tokens for one in self.pair.candidate.scenario.assertions)
        if is_judged and spec.model_script and not spec.judge_url:
            notes.append(_REAL_JUDGE)
        return notes


class Plan(NamedTuple):
    options: EvalOptions
    cases: list[PlannedCase]
    load_errors: list[UsageError]

    def trials(self) -> list[Trial]:
        """Each case gets a trial before any gets another, so a budget leaves no case without one."""
        return [
            Trial(arm.scenario, variant, number)
            for number in range(1, max((one.runs for one in self.cases), default=0) + 1)
            for one in self.cases
            for variant, arm in one.arms.items()
            if number <= one.runs
        ]


def plan_eval(options: EvalOptions) -> Plan:
    pair_up = pairing_for(options.against, options.paths, options.store)
    cases, errors = load_suites(options.paths, options.trust)
    if not cases and not errors:
        raise UsageError(f"there is no case in {', '.join(map(str, options.paths))}", _NO_CASE)
    selected = [case for case in cases if _is_selected(case, options)]
    if not selected and not errors:
        raise UsageError("no case matches --case and --tag", "List the cases with --dry-run alone.")
    planned = []
    for case in (_with_flags(case, options) for case in shard(selected, options.shard)):
        try:
            check_scenario(replace(case.scenario, path=Path(case.origin)), allow_ungated=options.allow_ungated)
        except UsageError as error:
            errors.append(error)
            continue
        runs = options.runs or case.runs or (1 if case.scenario.spec.model_script else _RUNS)
        planned.append(PlannedCase(case, pair_up(case), runs))
    return Plan(options, planned, errors)


def _is_selected(case: Case, options: EvalOptions) -> bool:
    named = any(glob == case.name or fnmatchcase(case.name, glob) for glob in options.case_globs)
    return (named or not options.case_globs) and (not options.tags or not set(options.tags).isdisjoint(case.tags))


def _with_flags(case: Case, options: EvalOptions) -> Case:
    """Earlier runs, cassettes and saved results show the checks and the answers, so they are hidden too."""
    saved = options.against if options.against and os.path.isfile(options.against) else None
    hidden = [os.path.abspath(path) for path in (options.runs_root, options.record, saved) if path]
    scenario = case.scenario.overridden({**options.given, "hidden": hidden})
    is_imported = scenario.path is None
    if is_imported and scenario.spec.agent_name != CLAUDE and "max_turns" not in options.given:
        scenario = scenario.with_spec(max_turns=None)  # Other agents have no such limit.
    return replace(case, scenario=scenario, subjects=case.subjects or scenario.spec.plugins)
