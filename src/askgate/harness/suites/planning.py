"""From paths and flags to a table of cases by variants. Nothing is started here."""

import os
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases.importers.location import Trust, nearest_plugin, repository_of
from askgate.harness.cases.importers.suites import load_suites
from askgate.harness.cases.refusals import check_batch, check_scenario
from askgate.harness.cases.scenario import Case, Scenario, made_unique
from askgate.harness.cassettes.format import SUFFIX
from askgate.harness.cassettes.record import RecordingTarget
from askgate.harness.cassettes.source import case_file_of
from askgate.harness.checks.assertion import Assertion
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.runs.folder import slug
from askgate.harness.runs.pruning import EVALS
from askgate.harness.suites.batch import shard
from askgate.harness.suites.comparison import LOOKS
from askgate.harness.suites.digests import case_digest, eval_digest
from askgate.harness.suites.falls import Retesting
from askgate.harness.suites.freezing import Freezer
from askgate.harness.suites.results import VariantLabel
from askgate.harness.suites.trial_log import TrialLog
from askgate.harness.suites.trials import Trial
from askgate.harness.suites.variants import NO_SUBJECT, Cell, Variant, combinations, variants_of
from askgate.support.redaction import user_patterns

_RUNS = 3
_REAL_JUDGE = "the model script does not play the judge, which spends tokens on your Claude login, or needs --judge-url"
_NO_CASE = (
    "It looks for evals/evals.json, cases of `claude plugin eval`, trigger sets and *.scenario.yaml.\n"
    "  To have a suite written: askgate draft FOLDER\n"
    '  To make a first case: askgate skill FOLDER "PROMPT", then askgate scaffold --out NAME.scenario.yaml'
)


class Row(NamedTuple):
    """One case in every variant."""

    case: Case
    cells: dict[VariantLabel, Cell]
    runs: int

    @classmethod
    def of(cls, case: Case, variants: Sequence[Variant], runs: int | None = None) -> "Row":
        runs = runs or case.scenario.runs or (1 if case.scenario.spec.model_script else _RUNS)
        return cls(case, {variant.label: variant.cell(case) for variant in variants}, runs)

    @property
    def to_run(self) -> dict[VariantLabel, Case]:
        return {label: cell.case for label, cell in self.cells.items() if cell.case}

    @property
    def notes(self) -> list[str]:
        scenario, cells = self.case.scenario, self.cells.values()
        notes = [f"it has no baseline: {cell.note}" for cell in cells if not (cell.case or cell.saved)]
        notes = notes or [NO_SUBJECT] * (not scenario.spec.plugins)
        notes += [cell.note for cell in cells if cell.case and cell.note]
        is_judged = any(assertion.kind.spends_tokens for assertion in scenario.assertions)
        if is_judged and scenario.spec.model_script and not scenario.spec.judge_url:
            notes.append(_REAL_JUDGE)
        return list(dict.fromkeys(scenario.notices + notes))


class Plan(NamedTuple):
    """Cases by variants, which `evaluate` runs."""

    rows: list[Row]
    variants: list[VariantLabel]
    load_errors: Sequence[UsageError] = ()
    against: str | None = None
    retesting: Retesting | None = None  # With it, a case that fell far gets fresh runs.
    adds_rounds: bool = False  # `--runs auto`. The rows have the runs of its first look.
    shard_of: str | None = None  # If it is a shard, the digest of the whole eval.

    @classmethod
    def of(cls, cases: Sequence[Case], variants: Sequence[Variant], runs: int | None = None) -> "Plan":
        return cls([Row.of(case, variants, runs) for case in cases], [variant.label for variant in variants])

    @classmethod
    def of_scenarios(cls, scenarios: Sequence[Scenario], runs: int = 1) -> "Plan":
        return cls.of([Case(scenario=scenario, origin=scenario.source) for scenario in scenarios], [Variant()], runs)

    @property
    def can_retest(self) -> bool:
        """Whether every variant can be run again, which a saved baseline cannot."""
        return not any(cell.saved for row in self.rows for cell in row.cells.values())

    def trials(self) -> list[Trial]:
        """The trials, round by round: each case gets one before any gets another, so a budget leaves none out."""
        return [
            Trial(case, label, number, position)
            for number in range(1, max((row.runs for row in self.rows), default=0) + 1)
            for position, row in enumerate(self.rows)
            if number <= row.runs
            for label, case in row.to_run.items()
        ]


class EvalOptions(Struct, frozen=True, kw_only=True):
    """What `askgate eval` and `askgate.evaluate` are told."""

    paths: Sequence[Path]
    runs_root: Path
    given: Mapping[str, Any] = {}  # For `RunSpec.overridden`.
    agents: Sequence[str] = ()
    models: Sequence[str] = ()
    against: str | None = None
    runs: int | Literal["auto"] | None = None
    fail_if_worse: bool = False
    case_globs: Sequence[str] = ()
    tags: Sequence[str] = ()
    shard: str | None = None
    trust: Trust = Trust()
    allow_ungated: bool = False
    record: Path | None = None
    redact: Sequence[str] = ()

    @property
    def store(self) -> Path:
        return self.runs_root.resolve() / EVALS

    def trial_log(self, *, resume: bool) -> TrialLog:
        command = [sorted(str(path.resolve()) for path in self.paths), self.against, self.shard]
        return TrialLog.of(self.store, command, resume=resume)

    def recording(self, plan: Plan) -> Callable[[Trial], RecordingTarget] | None:
        """Where each trial's cassette goes, if they are to be kept."""
        if (folder := self.record) is None:
            return None
        patterns = user_patterns(self.redact, self.paths[0].absolute())
        cases = _file_stems([row.case.name for row in plan.rows])
        variants = _file_stems([label.name for label in plan.variants])
        files = {row.case.name: case_file_of(file, folder) for row in plan.rows if (file := row.case.scenario.path)}

        def target(trial: Trial) -> RecordingTarget:
            name = f"{cases[trial.case.name]}.{variants[trial.variant.name]}-{trial.number}{SUFFIX}"
            return RecordingTarget(folder / name, patterns, allow_failing=True, case_file=files.get(trial.case.name))

        return target


def plan_eval(options: EvalOptions) -> Plan:
    combined = combinations(options.agents, options.models)
    if options.given.get("agent_cmd") and any(combination.agent for combination in combined.values()):
        raise UsageError("--agent does not go with --agent-cmd: both name the agent", "Keep one of them.")
    keeps_max_turns = "max_turns" in options.given
    variants = variants_of(combined, options.against, options.paths, options.store, keeps_max_turns=keeps_max_turns)
    cases, errors = load_suites(options.paths, options.trust)
    if not cases and not errors:
        raise UsageError(f"there is no case in {', '.join(map(str, options.paths))}", _NO_CASE)
    cases = [_for_an_eval(case, options) for case in cases]
    selected = [case for case in cases if _is_selected(case, options)]
    if not selected and not errors:
        raise UsageError("no case matches --case and --tag", "List the cases with --dry-run alone.")
    runnable = []
    for case in shard(selected, options.shard):
        try:
            for combination in combined.values():
                scenario = combination.applied_to(case, keeps_max_turns=keeps_max_turns).scenario
                check_scenario(replace(scenario, path=Path(case.origin)), allow_ungated=options.allow_ungated)
        except UsageError as error:
            errors.append(error)
        else:
            runnable.append(replace(case, digest=case_digest(case)))
    plan = Plan.of(runnable, variants, LOOKS[0] if options.runs == "auto" else options.runs)
    freezer = Freezer(cases, options.runs_root)
    plan = plan._replace(rows=[row._replace(cells=freezer.freeze(row.case, row.cells)) for row in plan.rows])
    retesting = Retesting(int((options.shard or "1").rpartition("/")[2])) if options.fail_if_worse else None
    return plan._replace(
        load_errors=errors,
        against=options.against,
        retesting=retesting,
        adds_rounds=options.runs == "auto",
        shard_of=eval_digest(selected, list(combined.values())) if options.shard else None,
    )


def check_eval(plan: Plan, options: EvalOptions, fallback: FallbackChoice, *, jobs: int | None) -> None:
    """Refuse the flags that do not go with this plan."""
    asking = [
        case.scenario for row in plan.rows for case in row.to_run.values() if case.scenario.on_unanswered == "llm"
    ]
    check_batch("eval", asking[:1], fallback, jobs=jobs or 1, allow_ungated=options.allow_ungated)
    if plan.adds_rounds and len(plan.variants) == 1:
        raise UsageError("--runs auto needs something to compare", "Add --against, or give --runs a number.")
    if plan.adds_rounds and options.shard:
        raise UsageError("--runs auto does not go with --shard: no shard sees the verdict", "Give --runs a number.")
    if options.fail_if_worse and len(plan.variants) == 1:
        raise UsageError("--fail-if needs a baseline", "Add --against, such as --against git:main.")
    baselines = [cell for row in plan.rows for label, cell in row.cells.items() if label.is_baseline]
    if options.fail_if_worse and baselines and not any(cell.case or cell.saved for cell in baselines):
        message = f"--fail-if needs a baseline, and no case has one: {baselines[0].note}"
        raise UsageError(message, "Choose another --against.")


def _is_selected(case: Case, options: EvalOptions) -> bool:
    named = any(glob == case.name or fnmatchcase(case.name, glob) for glob in options.case_globs)
    tagged = not set(options.tags).isdisjoint(case.scenario.tags)
    return (named or not options.case_globs) and (tagged or not options.tags)


def _for_an_eval(case: Case, options: EvalOptions) -> Case:
    """The case with the flags. Earlier runs, cassettes and saved results show its checks, so they are hidden too."""
    saved = options.against if options.against and os.path.isfile(options.against) else None
    hidden = [os.path.abspath(path) for path in (options.runs_root, options.record, saved) if path]
    scenario = case.scenario.overridden({**options.given, "hidden": hidden, "stop_at_question": True})
    if not scenario.spec.plugins and scenario.path and (plugin := _plugin_around(scenario.path, options.paths)):
        scenario = scenario.with_spec(plugins=[str(plugin)])
    if Assertion("ends_on_question", False) in scenario.assertions:  # It has no score, so no waiver may hide it.
        scenario = scenario.with_spec(allow_stall=False)
    return replace(case, scenario=scenario, subjects=case.subjects or scenario.spec.plugins)


def _plugin_around(file: Path, paths: Sequence[Path]) -> Path | None:
    """The plugin that holds a scenario, as far up as its repository, a folder that was named, or the next folder."""
    folder = file.absolute().parent.resolve()
    named = (path for path in map(Path.resolve, paths) if path in folder.parents)
    return nearest_plugin(folder, repository_of(folder) or next(named, folder.parent))


def _file_stems(names: Sequence[str]) -> dict[str, str]:
    """A stem for each name, distinct also on a file system that ignores case."""
    return dict(zip(names, map(slug, made_unique(slug(name).lower()[:50] for name in names)), strict=True))
