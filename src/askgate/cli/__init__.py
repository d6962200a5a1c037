"""The command line. A command's module is imported on use."""

import gc
import os
import sys

# Hosts run these on every turn and read exit code 2 as "block", so they go past `click`.
HOOK_COMMANDS = ("clarify-gate", "clarify-witness")


def main() -> int:
    # Most commands are so short that collecting what they import, on the way and at exit, would be a tenth of them.
    gc.set_threshold(100_000)  # A run makes up to 70,000 objects.
    try:
        return _run(sys.argv[1:])
    finally:
        gc.freeze()


def _run(arguments: list[str]) -> int:
    if arguments and arguments[0] in HOOK_COMMANDS:
        module = __import__(f"askgate.cli.{arguments[0].replace('-', '_')}", fromlist=["main"])
        os._exit(module.main(arguments[1:]))  # Their output is unbuffered, and Python's shutdown takes a millisecond.

    from askgate.cli.failures import handled

    return handled(_dispatch, arguments)


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] == ["answer"]:
        from askgate.cli.driving import answer_without_click

        if (code := answer_without_click(arguments[1:])) is not None:
            return code

    from askgate.cli.app import run
    from askgate.harness.runs.interrupts import release_signals

    try:
        return run(arguments)
    finally:
        release_signals()
