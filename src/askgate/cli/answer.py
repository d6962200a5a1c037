from typing import Any

import click

from askgate.cli.driving import give_answer, print_next
from askgate.cli.options import output_format
from askgate.gates.flags import AnswerFlags


@click.command()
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
def command(context: click.Context, /, directory: str, seq: int, then_next: bool, as_json: bool, **flags: Any) -> None:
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
