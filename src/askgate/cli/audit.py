"""`askgate audit`."""

from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.errors import UsageError
from askgate.support.text import tell

_PATH_IS_NO_PROJECT = "A PATH names transcripts. For a project, run `askgate audit` in it with no PATH."


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=shared.ANY_PATH)
@click.option("--all", "all_projects", is_flag=True, help="Read the conversations of every project.")
@click.option(
    "--html",
    type=shared.ANY_PATH,
    is_flag=False,
    flag_value="askgate-audit.html",
    metavar="[FILE]",
    help="Also write a page with every question. Default: askgate-audit.html.",
)
@shared.output_format
def command(paths: tuple[Path, ...], all_projects: bool, html: Path | None, as_json: bool) -> None:
    """Show where the agent went on, assumed or was corrected in past conversations.

    It reads this project's transcripts from Claude Code, Codex, OpenCode and Gemini CLI, or else each PATH: a
    transcript, or a folder of them. It needs no install, writes only its report, and sends nothing anywhere.
    """
    from askgate.cli.envelope import print_envelope
    from askgate.sensor.audit.conversations import History, current_project, files_at, files_of_the_hosts
    from askgate.sensor.audit.report import Report
    from askgate.support.redaction import for_sharing

    if paths and all_projects:
        raise UsageError("--all and a PATH both say what to read", "Leave out one of them.")
    if html and html.exists() and html.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--html would overwrite {html}", "Put a name that ends in .html after --html.")
    project = None if paths or all_projects else current_project()
    history = History(files_at(paths) if paths else files_of_the_hosts(), project)
    history.hide_secrets()
    report = Report(history)
    if not history.conversations:
        advice = _PATH_IS_NO_PROJECT if paths else "If your agent keeps them in an unusual place, name that folder."
        tell(f"Found no conversation in {project}. Try --all." if project else f"Found no conversation. {advice}")
    if html:
        from askgate.harness.report.html.pages import write_page
        from askgate.harness.report.html.rendering import render

        write_page(html, render("audit.html", report=report))
        tell(f"wrote {html}")
    if as_json:
        results = [conversation.as_json() for conversation in history.conversations]
        gaps = {"unknownLines": history.unknown_lines, "unreadable": history.unreadable}
        gaps["unknownLinesIn"] = {str(file): lines for file, lines in history.skipped.items()}
        print_envelope("audit", ok=True, results=results, fault=None, skills=report.summaries, **gaps)
    else:
        click.echo(for_sharing().redact(report.text()))
