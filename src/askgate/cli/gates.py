"""`gates` and `answer`."""

import os
from typing import Any

import click

from askgate.cli.driving import give_answer, print_lines, print_next
from askgate.cli.options import output_format
from askgate.errors import UsageError
from askgate.gates.flags import AnswerFlags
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


@click.command("answer")
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False))
@click.option("--gate", "seq", required=True, type=click.IntRange(1), metavar="N", help="The gate's `seq`.")
@click.option("--choose", multiple=True, metavar="LABEL", help="For the first question. Repeat it for a multi-select.")
@click.option("--answer", multiple=True, metavar="QUESTION=LABEL", help="For any question. Repeat it likewise.")
@click.option("--text", multiple=True, metavar="QUESTION=WORDS", help="Your own words instead of an option.")
@click.option("--end", is_flag=True, help="Leave a prose question unanswered, and end the run.")
@click.option("--allow", is_flag=True, help="Allow a permission request.")
@click.option("--grant", type=click.Choice(["once", "domain"]), help="With --allow, for a web fetch.")
@click.option("--deny", is_flag=False, flag_value="", metavar="[MESSAGE]", help="Deny a permission request.")
@click.option("--accept", is_flag=False, flag_value="", metavar="[JSON]", help="Accept a form or a dialog.")
@click.option("--decline", is_flag=True, help="Decline a form.")
@click.option("--cancel", is_flag=True, help="Cancel a form or a dialog.")
@click.option("--next", "then_next", is_flag=True, help="Then wait, and print the next gate or the done line.")
@output_format
@click.pass_context
def answer_command(
    context: click.Context, /, directory: str, seq: int, then_next: bool, as_json: bool, **flags: Any
) -> None:
    """Answer a gate that waits in a run's --decider-dir.

    A LABEL may also be a 1-based index, or a beginning that matches one option. A QUESTION may also be its
    header, or a part that matches one question. Answer all of a gate's questions in one command.
    An invalid answer exits 2 and writes nothing, so you can try again.

    \b
    askgate answer D --gate 1 --choose PDF --next
    askgate answer D --gate 2 --answer "Which parts?=Summary" --answer "Which parts?=Costs" --text "Title?=Q3"
    askgate answer D --gate 3 --choose "Use the second one"      (a prose question takes any text)
    askgate answer D --gate 4 --accept '{"name": "Ada"}'
    """
    reply = give_answer(directory, seq, AnswerFlags(**flags))
    if then_next:
        context.exit(print_next(directory, seq))
    if as_json:
        from askgate.cli.envelope import print_envelope

        print_envelope("answer", ok=True, results=[{"seq": seq, "reply": reply}])
