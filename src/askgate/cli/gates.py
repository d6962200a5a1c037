import os

import click

from askgate.cli.driving import print_lines
from askgate.errors import UsageError
from askgate.harness.deciders.directory.driver import GateFeed


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False))
@click.option("--follow", is_flag=True, help="Keep printing until the run ends.")
@click.option("--next", "just_one", is_flag=True, help="Wait until there is one line to print.")
@click.option("--output-format", type=click.Choice(["text", "json"]), expose_value=False, help="Changes nothing.")
@click.pass_context
def command(context: click.Context, directory: str, follow: bool, just_one: bool) -> None:
    """Print the gates that wait in a run's --decider-dir.

    Each is one JSON line with `seq`, `kind`, `context` (what the agent said last) and the question,
    permission, dialog or form. Answer it with `askgate answer DIR --gate SEQ ...`.

    The last line is {"done":true}. If the run died, it also has `error`, and the exit code is 1.
    With --follow or --next this may be started before the run. If none starts within a minute
    (ASKGATE_DECIDER_DIR_START_MS), it ends with such an error.
    """
    if follow and just_one:
        raise UsageError("--follow and --next do not go together", "Keep one of them.")
    feed = GateFeed(directory)
    if not (follow or just_one or os.path.isdir(directory)):
        raise UsageError(f"{directory} does not exist", "Check the path, or wait for the run with --next.")
    context.exit(print_lines(feed.follow() if follow or just_one else feed.poll(), just_one=just_one))
