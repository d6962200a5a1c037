from collections.abc import Sequence
from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.cli.batch_options import Batch, batch_options, tell_result, tell_totals
from askgate.cli.options import ANY_PATH, FILE
from askgate.errors import UsageError
from askgate.support.text import tell


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=ANY_PATH)
@click.option("--rerun", is_flag=True, help="Run the real agent, scripts, hooks and tools on the recorded model.")
@click.option("--assert-from", type=FILE, metavar="YAML", help="Judge by this file's assertions, and its rules if any.")
@click.option("--strict", is_flag=True, help="Fail if the model would now see something else than in the recording.")
@click.option(
    "--accept", is_flag=True, help="With --rerun: if it passes, note the changes in the cassette as harmless."
)
@click.option("--judge", is_flag=True, help="Ask a model for the verdicts that a cassette lacks, and save them in it.")
@click.option("--judge-model", metavar="MODEL", help="With --judge: the model that judges.")
@click.option("--judge-url", metavar="URL", help="With --judge: an OpenAI-compatible endpoint for it.")
@click.option("--answer-policy", type=FILE, help="With --rerun: rules that grant what reaches outside the workspace.")
@click.option("--allow-unsandboxed", is_flag=True, help="With --rerun: run the cassette's commands without a sandbox.")
@click.option("--allow-ungated", is_flag=True, help="With --rerun: accept a permission mode that skips gates.")
@batch_options
@shared.output_format
def command(
    paths: Sequence[Path],
    rerun: bool,
    assert_from: Path | None,
    strict: bool,
    accept: bool,
    judge: bool,
    judge_model: str | None,
    judge_url: str | None,
    answer_policy: Path | None,
    allow_unsandboxed: bool,
    allow_ungated: bool,
    batch: Batch,
    as_json: bool,
) -> None:
    """Check cassettes, without a key or tokens.

    By itself it runs nothing: it judges the recording by the rules and assertions that its scenario has now.
    --rerun also catches a broken script, manifest or hook. Neither can tell what a model would make of changed
    instructions: for that, record again.
    """
    from askgate.harness.cassettes.api import Replayer
    from askgate.harness.cassettes.format import find_cassettes
    from askgate.harness.cassettes.source import unrecorded_scenarios
    from askgate.harness.rules import load_policy
    from askgate.harness.suites.batch import run_batch, shard
    from askgate.llm.model import check_url, model_for

    for_reruns = {
        "--accept": accept,
        "--answer-policy": answer_policy,
        "--allow-unsandboxed": allow_unsandboxed,
        "--allow-ungated": allow_ungated,
    }
    if not rerun and (stray := next(filter(for_reruns.get, for_reruns), None)):
        raise UsageError(f"{stray} is for a rerun", "Add --rerun, or leave it out.")
    if (judge_model or judge_url) and not judge:
        raise UsageError("--judge-model and --judge-url are for new verdicts", "Add --judge, or leave them out.")
    check_url("--judge-url", judge_url)
    if judge and rerun:
        raise UsageError("--judge is for a plain replay", "Leave out --rerun.")
    if accept and assert_from:
        raise UsageError("--accept goes by the scenario's own assertions", "Leave out --assert-from.")
    found, folders = find_cassettes(paths), [path for path in paths if path.is_dir()]
    cassettes = shard(found, batch.shard)
    replayer = Replayer(strict=strict, folders=folders, assert_from=assert_from, keep_evidence=bool(batch.reports.html))
    if rerun:
        from askgate.harness.cassettes.playback import RerunTrust

        trust = RerunTrust(allow_unsandboxed, allow_ungated, load_policy(answer_policy) if answer_policy else ())
        runs_root = shared.runs_root()
        reruns = {path: replayer.prepare_rerun(path, trust, runs_root, accept=accept) for path in cassettes}
        ended = run_batch(cassettes, lambda path, _cap: reruns.pop(path)(), jobs=batch.jobs or 1)
    else:
        model = model_for("judge", judge_model, judge_url) if judge else None
        ended = run_batch(cassettes, lambda path, _cap: replayer.replay(path, judge=model))
    by_position = {}
    for position, result in ended:
        by_position[position] = result
        tell_result(result, len(by_position), len(cassettes))
    results = [by_position[position] for position in sorted(by_position)]
    tell_totals(results, len(cassettes))
    for cassette in replayer.accepted:
        tell(f"updated {cassette}")
    unrecorded = list(map(str, unrecorded_scenarios(folders, found))) if strict and folders else []
    for scenario in unrecorded:
        tell(f"warning: {scenario} has no cassette; make one with `askgate record`")
    batch.reports.write(results, replayer.evidence)
    shared.finish(results, as_json, unrecorded=unrecorded)
