from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from askgate.cli import batch_options as batch
from askgate.cli import options as shared
from askgate.cli.options import ANY_PATH, FILE
from askgate.errors import UsageError

if TYPE_CHECKING:
    from askgate.harness.cassettes.api import Replayer
    from askgate.harness.runs.result import RunResult

_RERUN_ONLY = ("answer_policy", "allow_unsandboxed", "allow_ungated")


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=ANY_PATH)
@click.option("--rerun", is_flag=True, help="Run the real agent, scripts, hooks and tools on the recorded model.")
@click.option("--assert-from", type=FILE, metavar="YAML", help="Judge by this file's assertions, and its rules if any.")
@click.option("--strict", is_flag=True, help="Fail if the skill or the scenario changed since the recording.")
@click.option("--answer-policy", type=FILE, help="With --rerun: rules that grant what reaches outside the workspace.")
@click.option("--allow-unsandboxed", is_flag=True, help="With --rerun: run the cassette's commands without a sandbox.")
@click.option("--allow-ungated", is_flag=True, help="With --rerun: accept a permission mode that skips gates.")
@batch.batch_options
@shared.output_format
def command(paths: Sequence[Path], rerun: bool, as_json: bool, **options: Any) -> None:
    """Check cassettes, without a key or tokens.

    By itself it runs nothing: it gives the recorded answers again by the rules, and judges the assertions.
    --rerun also catches a broken script, manifest or hook. Neither can tell what a model would make of changed
    instructions: for that, record again.
    """
    from askgate.harness.cassettes.api import Replayer
    from askgate.harness.cassettes.format import find_cassettes
    from askgate.harness.suites.batch import run_batch, shard

    if not rerun and (stray := next(filter(options.get, _RERUN_ONLY), None)):
        raise UsageError(f"--{stray.replace('_', '-')} is for a rerun", "Add --rerun, or leave it out.")
    cassettes = shard(find_cassettes(paths), options["shard"])
    replayer = Replayer(
        strict=options["strict"], assert_from=options["assert_from"], keep_evidence=bool(options["html"])
    )
    replay_one = _checked_rerun(replayer, cassettes, options) if rerun else replayer.replay
    results = run_batch(cassettes, replay_one, jobs=options["jobs"] if rerun else 1, on_result=batch.tell_result)
    batch.tell_totals(results)
    batch.write_reports(results, options["junit"], options["html"], replays=replayer.evidence)
    shared.finish(results, as_json)


def _checked_rerun(
    replayer: "Replayer", cassettes: Sequence[Path], options: dict[str, Any]
) -> "Callable[[Path], RunResult]":
    from askgate.harness.cassettes.rerun_answers import Trust
    from askgate.harness.rules import load_policy

    rules = load_policy(options["answer_policy"]) if options["answer_policy"] else ()
    trust = Trust(options["allow_unsandboxed"], options["allow_ungated"], rules)
    runs_root = shared.runs_root()
    reruns = {path: replayer.prepare_rerun(path, trust, runs_root) for path in cassettes}
    return lambda path: reruns.pop(path)()
