"""`askgate decisions`."""

import json
import re

import click

from askgate.errors import UsageError
from askgate.sensor.hosts import refuse_an_agent
from askgate.sensor.ledger.decisions import Decision, DecisionLog
from askgate.sensor.ledger.project import find_or_place_project
from askgate.support.redaction import for_sharing
from askgate.support.text import count, one_line, printable, tell

_LONGEST_LINE = 4000


@click.command("decisions")
@click.argument("words", nargs=-1)
@click.option("--format", "style", type=click.Choice(["text", "json", "markdown"]), default="text")
@click.option("--add", nargs=2, metavar="QUESTION ANSWER", help="Keep one of your own, or replace that answer.")
@click.option("--forget", metavar="ID", help="Remove this decision.")
@click.option("--cwd", type=click.Path(exists=True, file_okay=False), default=".", help="Look for the project here.")
def command(words: tuple[str, ...], style: str, add: tuple[str, str] | None, forget: str | None, cwd: str) -> None:
    """List what you have answered in this project, newest first.

    With WORDS, only the decisions that have them all.
    """
    if bool(words) + bool(add) + (forget is not None) > 1:
        raise UsageError("WORDS, --add and --forget exclude each other", "Give one, and quote a text with spaces.")
    log = DecisionLog(find_or_place_project(cwd))
    if add:
        refuse_an_agent("add a decision")
        decisions = [log.replace(*add)]
    else:
        decisions = log.search(" ".join(words).split()) if forget is None else [log.forget(forget)]
    for decision in decisions:
        if decision.holds_a_secret:
            decision.question, decision.answer = for_sharing().redact(decision.question), "(a secret, not shown)"
    if style == "json":
        click.echo(json.dumps({"decisions" if forget is None else "forgotten": [d.as_json() for d in decisions]}))
    elif forget is not None:
        click.echo(f"Forgot {one_line(forget)}: {one_line(decisions[0].question)}")
    elif not decisions:
        click.echo("No decision matches." if words else "No decisions yet.")
        if not log.is_kept():
            tell("They are not being kept. To keep them, run `askgate init --decisions`.")
    else:
        click.echo("\n".join(map(_as_markdown if style == "markdown" else _as_text, decisions)))
    if log.unreadable_lines:
        tell(printable(f"Skipped {count(log.unreadable_lines, 'line')} of {log.path} that this askgate cannot read."))


def _as_text(decision: Decision) -> str:
    where = ", ".join(filter(None, (decision.day, decision.host, decision.branch)))
    question, answer = one_line(decision.question, _LONGEST_LINE), one_line(decision.answer, _LONGEST_LINE)
    return f"{one_line(decision.id)}  {question}\n    {decision.how}: {answer}  ({one_line(where)})"


def _as_markdown(decision: Decision) -> str:
    question, answer, day = (
        re.sub(r"[\\`*_\[\]<>|~&#@$]", r"\\\g<0>", one_line(text, _LONGEST_LINE))
        for text in (decision.question, decision.answer, decision.day)
    )
    return f"- **{question}** On {day} {decision.how}: {answer}"
