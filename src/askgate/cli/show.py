import click

from askgate.cli import options as shared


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
