import os
import shlex

import click

from askgate.errors import UsageError
from askgate.harness.runs import interrupts
from askgate.support.text import tell


@click.command()
@click.argument("directories", metavar="DIR...", nargs=-1, required=True, type=click.Path(file_okay=False))
@click.pass_context
def command(context: click.Context, directories: tuple[str, ...]) -> None:
    """Answer the gates of live runs yourself, from another terminal.

    Each DIR is a run's --decider-dir; the run may start later. If someone else answers first, the gate
    closes and the next one shows. Ctrl-C leaves the runs waiting. The exit code is 1 if a run died.

    \b
    askgate skill ./report "Write the report" --decider-dir D     (in one terminal)
    askgate watch D                                               (in another)
    """
    from askgate.harness.deciders.fallback import at_a_terminal
    from askgate.harness.deciders.picker.watching import watch

    if not at_a_terminal():
        hint = f"From a script, use `askgate gates {shlex.quote(directories[0])} --next` and `askgate answer`."
        raise UsageError("watch needs a terminal", hint)
    distinct = list({os.path.realpath(directory): directory for directory in directories}.values())
    for directory in distinct:
        tell(f"watching {directory}{'' if os.path.isdir(directory) else ', which no run has made yet'}")
    with interrupts.deferred(lambda: None):  # So that a signal never lands while the terminal is being set up.
        none_died = watch(distinct, interrupts.raise_if_interrupted)
    context.exit(0 if none_died else 1)
