"""`show` and `diff`."""

from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.errors import UsageError


@click.command()
@click.argument("reference", metavar="[RUN|CASSETTE|TRANSCRIPT]", required=False, type=click.Path())
@click.option("--conversation", metavar="ID", help="Which one, if the file has several, as OpenCode's store does.")
@shared.output_format
def command(reference: str | None, conversation: str | None, as_json: bool) -> None:
    """Show a conversation: messages, gates with who answered, calls, files and failures.

    RUN is a run's id or folder; without an argument it is the newest run. TRANSCRIPT is a conversation's file
    from Claude Code, Codex, OpenCode or Gemini CLI. The exit code is 0 whatever the verdict.
    """
    from askgate.harness.report.conversation import run_text
    from askgate.harness.report.stored import open_run

    run = open_run(reference, shared.runs_root(), conversation)
    if not as_json:
        print(run_text(run))
    shared.finish([] if run.is_transcript else [run.result], as_json, ok=True, events=run.evidence.events)


@click.command("diff")
@click.argument("a", type=click.Path())
@click.argument("b", type=click.Path())
@click.option(
    "--conversation", "ids", metavar="ID", multiple=True, help="For each OpenCode store, in order: which one."
)
@shared.output_format
def diff_command(a: str, b: str, ids: tuple[str, ...], as_json: bool) -> None:
    """Show where two conversations differ: questions, answers, calls, files and cost.

    Each of A and B is a run's id or folder, a cassette or a host's transcript. The exit code is 1 if they differ.
    """
    from askgate.harness.report.differences import differences, differences_text
    from askgate.harness.report.stored import open_run
    from askgate.transcripts.files import is_store

    stores = [is_store(Path(reference)) for reference in (a, b)]
    if len(ids) > sum(stores):
        raise UsageError("--conversation is given more often than an OpenCode store", "Give it once for each store.")
    rest = iter(ids)
    first, second = (
        open_run(reference, shared.runs_root(), next(rest, None) if needs_an_id else None)
        for reference, needs_an_id in zip((a, b), stores, strict=True)
    )
    found = differences(first, second)
    if not as_json:
        print(differences_text(found, a, b, of_runs=not (first.is_transcript or second.is_transcript)))
    shared.finish([], as_json, ok=not found, differences=found)
