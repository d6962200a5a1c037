import click

from askgate.cli import options as shared


@click.command()
@click.argument("a", type=click.Path())
@click.argument("b", type=click.Path())
@shared.output_format
def command(a: str, b: str, as_json: bool) -> None:
    """Show where two runs or cassettes differ: questions, answers, calls, files and cost.

    Each of A and B is a run's id or folder, or a cassette. The exit code is 1 if they differ.
    """
    from askgate.harness.report.differences import differences, differences_text
    from askgate.harness.report.stored import open_run

    found = differences(*(open_run(reference, shared.runs_root()) for reference in (a, b)))
    if not as_json:
        print(differences_text(found, a, b))
    shared.finish([], as_json, ok=not found, differences=found)
