"""The functions that `askgate` offers to Python programs. They print nothing and leave signals alone."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from askgate.errors import UsageError
from askgate.harness.deciders.fallback import FallbackChoice, open_fallback
from askgate.harness.deciders.function import FunctionDecider
from askgate.harness.runs.folder import default_runs_root
from askgate.harness.runs.result import RunResult
from askgate.harness.scenarios import running
from askgate.harness.scenarios.loading import load_scenario
from askgate.harness.scenarios.refusals import check_scenario
from askgate.harness.scenarios.scenario import Scenario, scenario_from_data
from askgate.support.files import StrPath

Decider = Callable[[dict[str, Any]], dict[str, Any]]


def run_skill(
    folder: StrPath,
    prompt: str,
    *,
    answers: Mapping[str, str | list[str]] | Sequence[Mapping[str, Any]] = (),
    decider: Decider | None = None,
    assertions: Sequence[Mapping[str, Any]] = (),
    uploads: Sequence[StrPath] = (),
    folders: Sequence[StrPath] = (),
    plugins: Sequence[StrPath] = (),
    mcp_config: StrPath | None = None,
    agent: str = "claude",
    model: str | None = None,
    model_script: StrPath | None = None,
    timeout_ms: int | None = None,
    max_budget_usd: float | None = None,
    runs_root: StrPath | None = None,
) -> RunResult:
    """Run the agent with the plugin or skill in `folder`.

    `answers` maps question patterns to labels, or lists rules as a scenario does. `decider` gets each request
    that no rule covers and returns its reply. Bad arguments raise `UsageError`; a run that fails is returned.
    """
    if isinstance(answers, Mapping):
        answers = [{"when_question": pattern, "choose": labels} for pattern, labels in answers.items()]
    data = {
        "name": os.path.basename(os.path.abspath(folder)),
        "prompt": prompt,
        "session": {
            "model": model,
            "uploads": _paths(uploads),
            "folders": _paths(folders),
            "plugins": {"local_plugins": _paths(folder) + _paths(plugins)},
            "mcp": {"config": mcp_config and os.fspath(mcp_config)},
        },
        "agent": agent,
        "model_script": model_script and os.fspath(model_script),
        "timeout_ms": timeout_ms,
        "max_budget_usd": max_budget_usd,
        "answers": answers,
        "assert": assertions,
    }
    scenario = scenario_from_data(
        data, Path.cwd(), "run_skill", "Correct that argument; see `help(askgate.run_skill)`."
    )
    return _run(scenario, decider, runs_root, allow_ungated=False)


def run_scenario(
    path: StrPath,
    *,
    decider: Decider | None = None,
    model_script: StrPath | None = None,
    allow_ungated: bool = False,
    runs_root: StrPath | None = None,
) -> RunResult:
    """Run a scenario file and check its assertions. `decider` outranks the scenario's `on_unanswered`."""
    scenario = load_scenario(path)
    if model_script is not None:
        scenario = scenario.with_spec(model_script=os.path.abspath(model_script))
    return _run(scenario, decider, runs_root, allow_ungated=allow_ungated)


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


def _paths(given: StrPath | Sequence[StrPath]) -> list[str]:
    """A string is a sequence too, so a type checker lets one path pass for a list of them."""
    return [os.fspath(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]


def _run(scenario: Scenario, decider: Decider | None, runs_root: StrPath | None, *, allow_ungated: bool) -> RunResult:
    if decider is not None and not callable(decider):
        raise UsageError(f"the decider {decider!r} is not callable", "Pass a function from a request to its reply.")
    check_scenario(scenario, allow_ungated=allow_ungated)
    root = default_runs_root() if runs_root is None else Path(runs_root)
    unattended = running.fallback_choice(scenario, FallbackChoice())
    with nullcontext(FunctionDecider(decider)) if decider else open_fallback(unattended) as fallback:
        result = running.run_scenario(scenario, fallback, root).result
    result.warnings += scenario.notices
    return result
