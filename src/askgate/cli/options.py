"""Options that several commands share, and what those commands do with them."""

import math
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from askgate.errors import empty_path

if TYPE_CHECKING:
    from askgate.harness.runs.result import RunResult

F = TypeVar("F", bound=Callable[..., Any])


class _GivenPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "" and param and ctx and not ctx.resilient_parsing:
            raise empty_path(param.get_error_hint(ctx))
        return super().convert(value, param, ctx)


class Number(click.FloatRange):
    """A finite number in a range. `nan` is in every range, and would turn a limit off."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


USD = Number(0, min_open=True)
FILE = _GivenPath(dir_okay=False, path_type=Path)
FOLDER = _GivenPath(file_okay=False, path_type=Path)
ANY_PATH = _GivenPath(path_type=Path)


def gathered(into: str, build: Callable[..., object], *options: click.Parameter) -> Callable[[F], F]:
    """Adds the options to a command, which gets only `into`: what `build` makes of their values, by name."""

    def apply(function: F) -> F:
        @wraps(function)
        def command(*arguments: object, **values: object) -> object:
            own = {str(option.name): values.pop(str(option.name)) for option in options}
            return function(*arguments, **values, **{into: build(**own)})

        vars(command).setdefault("__click_params__", []).extend(reversed(options))  # As `click.option` does.
        return cast(F, command)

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
