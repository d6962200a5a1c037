import shlex
from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.errors import UsageError
from askgate.support.files import write_atomic
from askgate.support.text import tell


@click.command()
@click.argument("run", required=False)
@click.option("--out", "-o", type=shared.FILE, help="Write it here, such as report.scenario.yaml. Default: stdout.")
@click.option("--force", is_flag=True, help="Replace the file at --out.")
@shared.output_format
def command(run: str | None, out: Path | None, force: bool, as_json: bool) -> None:
    """Write a scenario that pins a finished run's answers.

    RUN is a run id, a run folder or a --run-dir path; without it, the newest run. The scenario's paths are
    relative to --out, or else to the current folder.
    """
    from askgate.harness.runs.folder import require_run
    from askgate.harness.runs.pins import dump_yaml
    from askgate.harness.scenarios.layout import VERSION
    from askgate.harness.scenarios.scaffold import scaffold
    from askgate.harness.scenarios.scenario import scenario_to_data

    if out and out.exists() and not force:
        raise UsageError(f"{out} already exists", "Give another --out, or add --force to replace it.")
    root = shared.runs_root()
    scenario = scaffold(require_run(run or str(root), root), out.stem.removesuffix(".scenario") if out else None)
    data = {"version": VERSION} | scenario_to_data(scenario, out.parent if out else Path())
    for notice in scenario.notices:
        tell(f"warning: {notice}")
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(out, dump_yaml(data))
        tell(f"✓ wrote {out}\n  Add the assertions that matter to you, then: askgate record {shlex.quote(str(out))}")
    elif not as_json:
        click.echo(dump_yaml(data), nl=False)
    shared.finish([], as_json, scenario=data)
