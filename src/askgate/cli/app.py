"""The `askgate` command group."""

import os
from copy import copy
from functools import partial
from importlib import import_module
from pathlib import Path

import click

from askgate import __version__
from askgate.cli.options import FOLDER
from askgate.cli.topics import COMMANDS_BY_TOPIC, write_flags
from askgate.errors import UsageError
from askgate.harness.runs.interrupts import catch_signals, raise_if_interrupted
from askgate.support.text import nearest

COMMANDS = tuple(" ".join(COMMANDS_BY_TOPIC.values()).split())
# The commands that share a module with their neighbours. Any other has one of its own name.
_BESIDE = {"answer": "gates", "assertions": "lint", "diff": "show", "prune": "status"}
_BESIDE |= dict.fromkeys(("init", "install", "uninstall"), "wiring")
_EPILOG = """
\b
To drive a run from another shell or agent, with a fresh directory D:
  askgate skill ./my-skill "PROMPT" --decider-dir D --output-format json > result.json &
  askgate gates D --next                          prints the first gate as a JSON line
  askgate answer D --gate 1 --choose PDF --next   answers, then prints the next gate
Go on until a line is {"done":true}, then read result.json.

\b
Exit codes: 0 passed; 1 the agent, an assertion or the verdict failed; 2 usage, an unanswered
gate or a runtime fault; 3 `status` found the run's process gone; 130 Ctrl-C.

Completion: eval "$(_ASKGATE_COMPLETE=bash_source askgate)", or zsh_source or fish_source.
"""


def _load(name: str) -> click.Command:
    module = import_module(f"askgate.cli.{_BESIDE.get(name, name).replace('-', '_')}")
    command: click.Command = getattr(module, f"{name}_command" if name in _BESIDE else "command")
    if not isinstance(command, click.Group):
        command.format_options = partial(write_flags, command)  # type: ignore[method-assign]
    return command


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return _load(cmd_name)
        if ctx.resilient_parsing:
            return None
        if cmd_name in ("help", "version"):
            raise UsageError(f"{cmd_name} is a flag, not a command", f"Run `askgate --{cmd_name}`.")
        guess = nearest(cmd_name, COMMANDS)
        raise UsageError(f"there is no command {cmd_name!r}; the nearest is {guess!r}", "See `askgate --help`.")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for topic, names in COMMANDS_BY_TOPIC.items():
            with formatter.section(topic):
                formatter.write_dl([(name.ljust(width), _load(name).get_short_help_str(200)) for name in names.split()])


@click.group(
    cls=_LazyGroup, epilog=_EPILOG, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.option("--run-dir", type=FOLDER, help="Where run folders go. Default: your state folder.")
@click.version_option(__version__)
def askgate(run_dir: Path | None) -> None:
    """Test whether a skill asks well, and whether an edit helped.

    `draft` writes a suite for your skill, `eval` runs it, and `improve` finds an edit that does better. `demo` shows
    all three, with no key. Every question that the agent asks gets a real answer from a named source, on the record.
    """
    if os.environ.get("ASKGATE_DEMO", "") not in ("", "0"):
        from askgate.cli.demo import script_the_models

        script_the_models(click.get_current_context())


def _refuse_repeats(command: click.Command, arguments: list[str]) -> None:
    """Refuses two values for an option that takes one. `click` would silently keep the last."""
    context = click.Context(command, resilient_parsing=True, **askgate.context_settings)  # It fixes the help flags.
    parser, single = command.make_parser(context), {}
    for option in command.params:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag or option.count):
            single[option.name], collecting = option.opts[0], copy(option)
            collecting.multiple = True
            collecting.add_to_parser(parser, context)
    values, rest, _ = parser.parse_args(list(arguments))
    for name, flag in single.items():
        if len(set(values.get(str(name), ()))) > 1:
            compares = f" `askgate eval` compares several values of {flag}." * (flag in ("--agent", "--model"))
            raise UsageError(f"{flag} takes one value, and was given several", f"Keep one.{compares}")
    if isinstance(command, click.Group) and rest and (below := command.get_command(context, rest[0])):
        _refuse_repeats(below, rest[1:])


def run(arguments: list[str]) -> int:
    catch_signals()
    _refuse_repeats(askgate, arguments)
    try:
        return askgate.main(arguments, "askgate", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f"See `{context.command_path if context else 'askgate'} --help`."
        if getattr(error, "option_name", None) == "--run-dir":
            hint = "It goes before the command: askgate --run-dir PATH COMMAND ..."
        raise UsageError(error.format_message(), hint) from None
    except click.Abort:
        raise_if_interrupted()
        raise KeyboardInterrupt from None
