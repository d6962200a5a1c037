"""The flags of a run: its options, made from their declarations in `RunSpec`, its rules and its fallback decider."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import click
from msgspec import inspect

from askgate.cli.options import ANY_PATH, FILE, FOLDER, USD, F, gathered
from askgate.errors import UsageError
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.options import RunOption
from askgate.harness.rules import Rule, load_policy, rules_from_flags
from askgate.harness.spec import CLAUDE, OPTIONS

Given = dict[str, Any]  # For `RunSpec.overridden`.

_PATHS = {"file": FILE, "folder": FOLDER, "any": ANY_PATH}
_NOT_FOR_EVALS = ("max_budget_usd", "agent", "model")
_RULES = (
    click.Option(
        ["--answer"],
        multiple=True,
        metavar="PATTERN=CHOICE",
        help="Answer the questions that PATTERN matches. Repeat a pattern to select several.",
    ),
    click.Option(["--answer-policy"], type=FILE, help="A YAML list of rules, for every kind of gate."),
)
_NO_SCRIPT = click.Option(
    ["--no-model-script"], is_flag=True, help="Use the real model although a scenario has a script."
)


def answer_options(function: F) -> F:
    """Gives the command `given`, with only the options that say how a gate is answered."""
    flags = (_flag(option) for option in OPTIONS if option.field in ("user", "exact_pins"))
    return gathered("given", _given, *flags, *_RULES)(function)


def skill_options(function: F) -> F:
    """Gives the command `given`."""
    return gathered("given", _given, *(_flag(option) for option in OPTIONS if option.flag), *_RULES)(function)


def scenario_options(function: F) -> F:
    """Gives the command `given`, for each of its scenarios. Its own --max-budget-usd is for all of them together."""
    flags = (_flag(option) for option in OPTIONS if option.flag and option.field != "max_budget_usd")
    return gathered("given", _overrides, *flags, _NO_SCRIPT, *_RULES)(function)


def eval_options(function: F) -> F:
    """As `scenario_options`, without --agent and --model, which an eval takes several of."""
    flags = (_flag(option) for option in OPTIONS if option.flag and option.field not in _NOT_FOR_EVALS)
    return gathered("given", _overrides, *flags, _NO_SCRIPT, *_RULES)(function)


def fallback_options(*, refused: Sequence[str] = ()) -> Callable[[F], F]:
    """Gives the command `fallback`, unchecked. Flags that it refuses are parsed too, for a better error."""

    def option(flag: str, **settings: Any) -> click.Option:
        return click.Option([flag], hidden=flag in refused, **settings)

    return gathered(
        "fallback",
        FallbackChoice,
        option("--decider-dir", type=FOLDER, help="Answer through this fresh directory, with `gates` and `answer`."),
        option("--decider-cmd", metavar="CMD", help="Answer through a helper: a request line in, a reply line out."),
        option("--decider-llm", is_flag=True, help="Let a model answer. It never grants a permission."),
        option("--intent", metavar="TEXT", help="What the user whom the model stands in for wants."),
        option(
            "--decider-model", metavar="MODEL", help="The model that decides, reads or plays the user. Default: Sonnet."
        ),
        option("--decider-url", metavar="URL", help="An OpenAI-compatible endpoint for that model."),
        option(
            "--on-unanswered", metavar="fail|prompt|first", help="Without a channel: what to do if no rule matches."
        ),
    )


def _flag(option: RunOption) -> click.Option:
    kind = _PATHS[option.form.path] if option.form.path else _click_type(option.form.type)
    settings: dict[str, Any] = {"is_flag": True} if kind is click.BOOL else {"type": kind, "multiple": option.is_list}
    if isinstance(option.default, dict):
        settings = {"multiple": True, "callback": _pairs}
    return click.Option([str(option.flag), option.name], metavar=option.metavar, help=option.help, **settings)


def _pairs(_context: click.Context, _flag: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


def _click_type(written: Any) -> "click.ParamType[Any]":
    match inspect.type_info(written):
        case inspect.BoolType():
            return click.BOOL
        case inspect.IntType(ge=least):
            return click.IntRange(least)
        case inspect.FloatType():
            return USD
        case inspect.LiteralType():
            return click.Choice(get_args(written))
    return click.STRING


def _rules(answer: Sequence[str], answer_policy: Path | None) -> list[Rule]:
    return rules_from_flags(answer) + (load_policy(answer_policy) if answer_policy else [])


def _given(answer: Sequence[str], answer_policy: Path | None, **flags: Any) -> Given:
    written = ((option, flags.get(option.name)) for option in OPTIONS)
    given = {
        option.field: option.read(value, Path())
        for option, value in written
        if value is not None and value is not False
    }
    if given.get("agent_cmd") and given.get("agent", CLAUDE) != CLAUDE:
        raise UsageError("--agent does not go with --agent-cmd: both name the agent", "Keep one of them.")
    return given | {"rules": _rules(answer, answer_policy)}


def _overrides(no_model_script: bool, **flags: Any) -> Given:
    """An empty value, as from a variable that is not set, leaves the scenario's own."""
    given = {name: value for name, value in _given(**flags).items() if value != ""}
    if no_model_script and "model_script" in given:
        raise UsageError("--model-script does not go with --no-model-script", "Keep one of them.")
    return given | {"model_script": None} if no_model_script else given
