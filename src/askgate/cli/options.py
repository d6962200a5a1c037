"""Options that several commands share, and what those commands do with them."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from askgate.errors import empty_path

if TYPE_CHECKING:
    from askgate.harness.deciders.fallback import FallbackChoice
    from askgate.harness.rules import Rule
    from askgate.harness.runs.result import RunResult

F = TypeVar("F", bound=Callable[..., Any])


class _GivenPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "" and param and ctx and not ctx.resilient_parsing:
            raise empty_path(param.get_error_hint(ctx))
        return super().convert(value, param, ctx)


class Number(click.FloatRange):
    """`nan` is in every range, and would turn a limit off."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


USD = Number(0, min_open=True)
FILE = _GivenPath(dir_okay=False, path_type=Path)
FOLDER = _GivenPath(file_okay=False, path_type=Path)
ANY_PATH = _GivenPath(path_type=Path)


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


def output_format(function: F) -> F:
    """Gives the command `as_json`."""
    return click.option(
        "--output-format",
        "as_json",
        type=click.Choice(["text", "json"]),
        default="text",
        callback=lambda _context, _option, value: value == "json",
        help="json prints one envelope to stdout, for errors too.",
    )(function)


def allow_ungated(function: F) -> F:
    return click.option("--allow-ungated", is_flag=True, help="Accept a permission mode that skips gates.")(function)


def redact_option(function: F) -> F:
    text = "Keep what this regular expression matches out of cassettes, as a line of .askgate-redact does."
    return click.option("--redact", multiple=True, metavar="PATTERN", help=text)(function)


def rule_options(function: F) -> F:
    """Read them with `take_rules`."""
    return together(
        click.option(
            "--answer",
            multiple=True,
            metavar="PATTERN=CHOICE",
            help="Answer the questions that PATTERN matches. Repeat a pattern to select several.",
        ),
        click.option("--answer-policy", type=FILE, help="A YAML list of rules, for every kind of gate."),
    )(function)


def fallback_options(*, refused: Sequence[str] = ()) -> Callable[[F], F]:
    """Read them with `take_fallback`. Those that a command refuses are parsed too, for a better error."""

    def option(flag: str, **settings: Any) -> Callable[[F], F]:
        return click.option(flag, hidden=flag in refused, **settings)

    return together(
        option("--decider-dir", type=FOLDER, help="Answer through this fresh directory, with `gates` and `answer`."),
        option("--decider-cmd", metavar="CMD", help="Answer through a helper: a request line in, a reply line out."),
        option("--decider-llm", is_flag=True, help="Let a model answer. It never grants a permission."),
        option("--intent", metavar="TEXT", help="What the user whom the model stands in for wants."),
        option("--decider-model", metavar="MODEL", help="The deciding model. Default: Sonnet."),
        option("--decider-url", metavar="URL", help="An OpenAI-compatible endpoint for the deciding model."),
        option(
            "--on-unanswered", metavar="fail|prompt|first", help="Without a channel: what to do when no rule matches."
        ),
    )


def take_rules(options: dict[str, Any]) -> "list[Rule]":
    from askgate.harness.rules import load_policy, rules_from_flags

    policy = options.pop("answer_policy")
    return rules_from_flags(options.pop("answer")) + (load_policy(policy) if policy else [])


def take_fallback(options: dict[str, Any]) -> "FallbackChoice":
    """Not yet checked: a command first refuses what it does not take, then calls `check`."""
    from askgate.harness.deciders.fallback import FallbackChoice

    return FallbackChoice(**{name: options.pop(name) for name in FallbackChoice._fields})


def runs_root() -> Path:
    from askgate.harness.runs.folder import default_runs_root

    return click.get_current_context().find_root().params["run_dir"] or default_runs_root()


def finish(results: "Sequence[RunResult]", as_json: bool, *, ok: bool | None = None, **more: object) -> None:
    """End a command with its envelope and exit code. `ok` overrides the rule that every result must pass."""
    from askgate.cli.envelope import print_envelope

    context = click.get_current_context()
    ok = all(result.passed for result in results) if ok is None else ok
    fault = None if ok else next((result.error for result in results if result.error), None)
    if as_json:
        print_envelope(context.info_name or "", ok=ok, results=results, fault=fault, **more)
    context.exit(0 if ok else 2 if fault else 1)
