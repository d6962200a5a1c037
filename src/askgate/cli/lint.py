from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.support.text import count, tell


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=shared.ANY_PATH)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@shared.output_format
def command(paths: tuple[Path, ...], strict: bool, as_json: bool) -> None:
    """Find mistakes in scenarios, without running them.

    Errors: a file that does not load, a missing path, a rule that can never be used, an assertion that cannot
    fail or cannot pass. Exit 1 if there is one.
    """
    from askgate.harness.cases.lint import lint
    from askgate.harness.cases.loading import find_scenarios

    files = find_scenarios(paths)
    problems = [problem for file in files for problem in lint(file)]
    for problem in problems:
        tell(f"{problem.severity}: {problem.message}" + (f"\n  {problem.hint}" if problem.hint else ""))
    errors, warnings = (sum(problem.severity == level for problem in problems) for level in ("error", "warning"))
    ok = not errors and not (strict and warnings)
    tell(
        f"{'✓' if ok else '✗'} {count(len(files), 'scenario')}: {count(errors, 'error')}, {count(warnings, 'warning')}"
    )
    shared.finish([], as_json, ok=ok, problems=problems)
