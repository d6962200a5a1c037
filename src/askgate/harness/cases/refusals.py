"""What `run`, `record` and `eval` refuse before anything starts or is spent."""

from collections.abc import Sequence
from typing import Literal

from askgate.errors import UsageError
from askgate.harness.cases.scenario import Scenario
from askgate.harness.checks.asking import check_against_user
from askgate.harness.checks.command_runs import check_commands
from askgate.harness.checks.mistakes import refuse_errors
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.runs.preflight import check_spec

_USE_A_DIRECTORY = "To answer by hand, use --decider-dir DIR and `askgate watch DIR`."


def check_batch(
    command: Literal["run", "record", "eval"],
    scenarios: Sequence[Scenario],
    flags: FallbackChoice,
    *,
    jobs: int = 1,
    repeat: int = 1,
    budget_usd: float | None = None,
    allow_ungated: bool = False,
) -> None:
    if flags.on_unanswered == "prompt":
        raise UsageError(f"`{command}` does not take --on-unanswered prompt", _USE_A_DIRECTORY)
    if command == "run":
        _check_run(scenarios, flags)
    elif command == "record":
        _check_record(scenarios, flags)
    flags.check(has_user=any(scenario.spec.user for scenario in scenarios))
    if flags.decider_dir is not None and (jobs > 1 or repeat > 1):
        flag = "--jobs" if jobs > 1 else "--repeat"
        raise UsageError(
            f"--decider-dir serves each scenario once and in turn, so it does not go with {flag}",
            f"Leave out {flag}, or put the answers in the scenarios' `answers`.",
        )
    for scenario in scenarios:
        limited = scenario if budget_usd is None else scenario.with_spec(max_budget_usd=budget_usd)
        check_scenario(limited, allow_ungated=allow_ungated)


def check_scenario(scenario: Scenario, *, allow_ungated: bool = False) -> None:
    refuse_errors(scenario.assertions, scenario.source, has_rules=bool(scenario.spec.rules))
    check_run_of(scenario, allow_ungated=allow_ungated)


def check_run_of(scenario: Scenario, *, allow_ungated: bool) -> None:
    try:
        if scenario.on_unanswered == "prompt":
            raise UsageError(
                "a scenario cannot have `on_unanswered: prompt`", f"Use fail, first or llm. {_USE_A_DIRECTORY}"
            )
        check_spec(scenario.spec, allow_ungated=allow_ungated)
        check_commands(scenario.assertions, scenario.spec)
        for assertion in scenario.assertions:
            check_against_user(assertion.key, assertion.value, scenario.spec.user)
    except UsageError as error:
        raise UsageError(f"{scenario.source}: {error.message}", error.hint) from None


def _check_run(scenarios: Sequence[Scenario], flags: FallbackChoice) -> None:
    asking = [scenario.on_unanswered == "llm" or scenario.spec.user for scenario in scenarios]
    refused = {
        "does not take --decider-llm": flags.decider_llm,
        "does not take --intent": flags.intent is not None,
        # Alone, it would let a model answer. Beside --on-unanswered it is the reader's.
        "takes --decider-url only with --on-unanswered, or if every scenario asks for a model": flags.uses_model
        and not all(asking),
    }
    for reason in filter(refused.get, refused):
        raise UsageError(f"`run` {reason}", "Put `on_unanswered: llm` in the scenario, with `intent` to guide it.")


def _check_record(scenarios: Sequence[Scenario], flags: FallbackChoice) -> None:
    if flags.decider_cmd is not None:
        raise UsageError(
            "`record` does not take --decider-cmd", "Use the scenario's `answers`, --decider-dir or --decider-llm."
        )
    if flags.decider_dir is not None and len(scenarios) > 1:
        raise UsageError(
            f"`record` takes --decider-dir for one scenario only, and there are {len(scenarios)}",
            "Record them one at a time, or put the answers in the scenarios' `answers`.",
        )
