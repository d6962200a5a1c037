"""The one handler for expected failures, bugs and Ctrl-C."""

import io
import os
import sys
from collections.abc import Callable
from itertools import pairwise

from askgate.errors import AskgateError
from askgate.support.text import tell, well_formed

_NEVER_ENVELOPED = ("gates",)


def handled(command: Callable[[list[str]], int], arguments: list[str]) -> int:
    # Arguments that are not UTF-8 could not be written to any JSON file.
    arguments = list(map(well_formed, arguments))
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed before we started.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # It carries JSON and YAML, which are UTF-8 in every locale.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        code = command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # Whoever read our output has seen enough.
        return 141
    except (Exception, KeyboardInterrupt) as error:
        _report(error, arguments)
        return getattr(error, "exit_code", 130) if isinstance(error, KeyboardInterrupt) else 2
    finally:
        _drop_unwritable_output()
    return code


def _drop_unwritable_output() -> None:
    """Python would try it again as it ends, and turn our exit code into 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _report(error: BaseException, arguments: list[str]) -> None:
    from askgate.harness.events import Fault

    fault = Fault.of(error)
    if not isinstance(error, AskgateError | OSError | KeyboardInterrupt):
        fault = Fault("internal", f"a bug in askgate: {fault.message}", _save_traceback(error))
    tell(f"askgate: {fault.message}" + (f"\n  {fault.hint}" if fault.hint else ""))
    words = [word for argument in arguments for word in argument.split("=", 1)]
    while words[:1] == ["--run-dir"]:
        del words[:2]
    name = next(iter(words), "")
    if ("--output-format", "json") in pairwise(words) and name not in _NEVER_ENVELOPED:
        from contextlib import suppress

        from askgate.cli.envelope import print_envelope

        with suppress(OSError):  # The fault may be that stdout cannot be written.
            print_envelope(name, ok=False, results=[], fault=fault)


def _save_traceback(error: BaseException) -> str:
    import tempfile
    import traceback

    try:
        with tempfile.NamedTemporaryFile("w", prefix="askgate-bug-", suffix=".log", delete=False) as log:
            traceback.print_exception(error, file=log)
    except OSError:
        return "Please report it."
    return f"Please report it, with {log.name}."
