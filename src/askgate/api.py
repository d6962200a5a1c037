"""The functions that `askgate` offers to Python programs. They print nothing and leave signals alone."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from askgate.errors import UsageError
from askgate.harness.cases import running
from askgate.harness.cases.importers.location import Trust
from askgate.harness.cases.loading import load_scenario
from askgate.harness.cases.refusals import check_scenario
from askgate.harness.cases.running import fallback_choice
from askgate.harness.cases.scenario import Scenario, checks_from_data
from askgate.harness.deciders.fallback import FallbackChoice, FunctionDecider, open_fallback
from askgate.harness.options import USD, Positive, Text
from askgate.harness.report.formats import Reports
from askgate.harness.runs.folder import default_runs_root
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.supervisor import Supervisor
from askgate.harness.spec import OPTIONS, RunSpec
from askgate.harness.suites import evaluation
from askgate.harness.suites.planning import EvalOptions, Plan, check_eval, plan_eval
from askgate.harness.suites.summary import Evaluation
from askgate.harness.suites.trials import Execution
from askgate.support.files import StrPath
from askgate.support.text import nearest

Decider = Callable[[dict[str, Any]], dict[str, Any]]
_F = TypeVar("_F", bound=Callable[..., object])

_OPTIONS = {option.name: option for option in OPTIONS}


def _takes_run_options(function: _F) -> _F:
    """Spells out `**options`, for `help` and for editors."""
    own = signature(function)
    named = [parameter for parameter in own.parameters.values() if parameter.kind is not Parameter.VAR_KEYWORD]
    options = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in _OPTIONS if name not in own.parameters]
    function.__signature__ = own.replace(parameters=named + options)  # type: ignore[attr-defined]
    return function


@_takes_run_options
def run_skill(
    folder: StrPath,
    prompt: str,
    *,
    decider: Decider | None = None,
    assertions: Sequence[Mapping[str, Any]] = (),
    allow_ungated: bool = False,
    runs_root: StrPath | None = None,
    **options: Any,
) -> RunResult:
    """Run the agent with the plugin or skill in `folder`. It takes every option of a run, such as `model`.

    `answers` maps question patterns to labels, or lists rules as a scenario does. `decider` gets each request
    that no rule covers and returns its reply. Bad arguments raise `UsageError`; a run that fails is returned.

        result = run_skill("skills/report", "Write the report.", answers={"format": "PDF"})
    """
    scenario = skill_scenario(folder, prompt, assertions, options)
    return _run(scenario, decider, runs_root, allow_ungated=allow_ungated)


@_takes_run_options
def run_scenario(
    path: StrPath,
    *,
    decider: Decider | None = None,
    allow_ungated: bool = False,
    runs_root: StrPath | None = None,
    **options: Any,
) -> RunResult:
    """Run a scenario file and check its assertions. The arguments outrank the file."""
    return _run(file_scenario(path, options), decider, runs_root, allow_ungated=allow_ungated)


@_takes_run_options
def evaluate(
    paths: StrPath | Sequence[StrPath] = ".",
    *,
    against: StrPath | None = None,
    model: str | Sequence[str] | None = None,
    agent: str | Sequence[str] | None = None,
    runs: int | Literal["auto"] | None = None,
    case: str | Sequence[str] | None = None,
    tag: str | Sequence[str] | None = None,
    shard: str | None = None,
    threshold: float = 1.0,
    fail_if: Literal["worse"] | None = None,
    jobs: int = 1,
    max_budget_usd: float | None = None,
    resume: bool = False,
    record: StrPath | None = None,
    redact: str | Sequence[str] | None = None,
    trust_suite: bool = False,
    scaffold: bool = False,
    junit: StrPath | None = None,
    html: StrPath | None = None,
    markdown: StrPath | None = None,
    decider: Decider | None = None,
    allow_ungated: bool = False,
    runs_root: StrPath | None = None,
    **options: Any,
) -> Evaluation:
    """Run eval suites, as `askgate eval` does with the flags of these names. Several models or agents are compared.

    evaluation = evaluate("my-plugin", model=["opus", "haiku"], runs=5)
    """
    arguments = dict(locals())
    chosen, plan = eval_plan(arguments.pop("options") | arguments)
    threshold = _checked("threshold", threshold, Annotated[float, msgspec.Meta(ge=0, le=1)])
    jobs = _checked("jobs", jobs, Positive)
    budget_usd = _checked("max_budget_usd", max_budget_usd, USD.type | None)
    check_eval(plan, chosen, FallbackChoice(), jobs=jobs)
    own = None if decider is None else _function_decider(decider)
    execution = Execution(
        chosen.runs_root, decider=own, jobs=jobs, budget_usd=budget_usd, recording=chosen.recording(plan)
    )
    reports = Reports(*map(_path_or_none, (junit, html, markdown)))
    outcome = evaluation.evaluate(plan, execution, chosen.trial_log(resume=resume))
    evaluated = Evaluation(outcome, threshold, fail_if_worse=chosen.fail_if_worse)
    evaluated.warnings += [f"{row.case.name}: {note}" for row in plan.rows for note in row.notes]
    reports.write(evaluated)
    return evaluated


def replay(
    path: StrPath,
    *,
    rerun: bool = False,
    strict: bool = False,
    allow_unsandboxed: bool = False,
    runs_root: StrPath | None = None,
) -> RunResult:
    """Judge a cassette. With `rerun`, the real agent and the skill's scripts run against the recorded model."""
    from askgate.harness.cassettes.api import replay_file

    root = None if runs_root is None else Path(runs_root)
    return replay_file(Path(path), rerun=rerun, strict=strict, runs_root=root, allow_unsandboxed=allow_unsandboxed)


def eval_plan(arguments: Mapping[str, Any]) -> tuple[EvalOptions, Plan]:
    """What `evaluate` would run, given these of its arguments by name."""

    def value(name: str, kind: Any) -> Any:
        return _checked(name, _with_text_paths(arguments.get(name)), kind | None)

    def several(name: str) -> list[str]:
        given = value(name, str | list[str])
        return [given] if isinstance(given, str) else given or []

    if not all(paths := several("paths")) or not paths:
        raise UsageError("the argument `paths` is empty", "Name a plugin, a skill, a folder of them or a suite's file.")
    own = signature(evaluate).parameters.keys() - _OPTIONS.keys() | {"agent", "model", "max_budget_usd"}
    options = EvalOptions(
        paths=list(map(Path, paths)),
        runs_root=_path_or_none(arguments.get("runs_root")) or default_runs_root(),
        given=_read_options({name: given for name, given in arguments.items() if name not in own}),
        agents=several("agent"),
        models=several("model"),
        against=value("against", str),
        runs=value("runs", Annotated[int, msgspec.Meta(ge=1, le=1000)] | Literal["auto"]),
        fail_if_worse=bool(value("fail_if", Literal["worse"])),
        case_globs=several("case"),
        tags=several("tag"),
        shard=value("shard", str),
        trust=Trust(bool(value("trust_suite", bool)), bool(value("scaffold", bool))),
        allow_ungated=bool(value("allow_ungated", bool)),
        record=_path_or_none(arguments.get("record")),
        redact=several("redact"),
    )
    return options, plan_eval(options)


def _path_or_none(given: StrPath | None) -> Path | None:
    return None if given is None else Path(given)


def _function_decider(decider: Decider) -> FunctionDecider:
    if not callable(decider):
        raise UsageError(f"the decider {decider!r} is not callable", "Pass a function from a request to its reply.")
    return FunctionDecider(decider)


def skill_scenario(folder: StrPath, prompt: str, assertions: Sequence[Any], options: Mapping[str, Any]) -> Scenario:
    (plugin,) = _read_options({"plugins": folder})["plugins"]
    spec = RunSpec(name=os.path.basename(plugin), prompt=_checked("prompt", prompt, Text), plugins=[plugin])
    checks = checks_from_data(_checked("assertions", assertions, list[dict[str, Any]]), "run_skill")
    return Scenario(spec=spec).overridden(_read_options(options)).checking(checks)


def file_scenario(path: StrPath, options: Mapping[str, Any]) -> Scenario:
    return load_scenario(path).overridden(_read_options(options))


def _read_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Keyword arguments as checked values, keyed by the fields of `RunSpec`."""
    values = {}
    for name, given in arguments.items():
        if name not in _OPTIONS:
            raise TypeError(f"unexpected keyword argument {name!r}; the nearest is {nearest(name, _OPTIONS)!r}")
        option = _OPTIONS[name]
        if name == "answers" and isinstance(given, Mapping):
            given = [{"when_question": pattern, "choose": labels} for pattern, labels in given.items()]
        elif option.is_list and isinstance(given, str | os.PathLike):  # A type checker takes a string for a list.
            given = [given]
        if given is not None:
            values[option.field] = option.read(_checked(name, _with_text_paths(given), option.written_type), Path.cwd())
    return values


def _with_text_paths(given: Any) -> Any:
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    if isinstance(given, Mapping):
        return {key: _with_text_paths(value) for key, value in given.items()}
    return list(map(_with_text_paths, given)) if isinstance(given, Iterable) and not isinstance(given, str) else given


def _checked(name: str, given: object, kind: Any) -> Any:
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise UsageError(
            f"the argument `{name}` is invalid: {error}", "See `help(askgate.run_skill)` or `help(askgate.evaluate)`."
        ) from None


def _run(scenario: Scenario, decider: Decider | None, runs_root: StrPath | None, *, allow_ungated: bool) -> RunResult:
    own = None if decider is None else _function_decider(decider)
    check_scenario(scenario, allow_ungated=allow_ungated)
    root = default_runs_root() if runs_root is None else Path(runs_root)
    unattended = fallback_choice(scenario, FallbackChoice())
    with open_fallback(unattended) if own is None else nullcontext(own) as fallback:
        # Unredacted, so that the caller's test can see a value of `pass_env` that leaked.
        result = running.run_scenario(scenario, Supervisor(fallback, returns_passed_values=True), root).result
    result.warnings += scenario.notices
    return result
