from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.errors import UsageError
from askgate.support.text import tell


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option(
    "--out",
    type=shared.FILE,
    default="askgate-report.html",
    show_default=True,
    help="The page. For an exploration, a name that ends in .svg gets the tree alone.",
)
@shared.output_format
def command(paths: tuple[str, ...], out: Path, as_json: bool) -> None:
    """Write one HTML page, which needs no network.

    A PATH is a run's id or folder, a cassette, a folder of either, or the --out folder of `explore`.
    One run gives its timeline, several a table, and an exploration its tree. The exit code is 0 once the
    page is written, whatever the verdicts on it.
    """
    from askgate.harness.cassettes.api import Replayer
    from askgate.harness.explore.tree import Exploration
    from askgate.harness.report.html.pages import write_exploration, write_report, write_tree
    from askgate.harness.report.html.sources import load

    suffix = out.suffix.lower()
    if suffix not in (".html", ".htm", ".svg") and out.exists():
        raise UsageError(f"--out {out} would overwrite a file that is no page", "Name a file that ends in .html.")
    replayer = Replayer(keep_evidence=True)
    found = load(paths, shared.runs_root(), replayer)
    if suffix == ".svg":
        if not isinstance(found, Exploration):
            raise UsageError("only an exploration can be drawn as SVG", "Name a file that ends in .html.")
        write_tree(found, out)
    elif isinstance(found, Exploration):
        write_exploration(found, out, replays=replayer.evidence)
    else:
        write_report(found, out, replays=replayer.evidence)
    tell(f"wrote {out}")
    shared.finish([], as_json, page=str(out.absolute()))
