import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from askgate.cli import options as shared
from askgate.cli.batch_options import report_file, tell_notices
from askgate.cli.options import FILE, FOLDER
from askgate.cli.run_options import Given, scenario_options
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.support.text import tell

if TYPE_CHECKING:
    from askgate.harness.explore.tree import Exploration, Leaf, Strategy


@click.command()
@click.argument("scenario_file", metavar="SCENARIO", type=FILE)
@click.option(
    "--strategy",
    type=click.Choice(["each", "all"]),
    default="each",
    help="each (the default): every option at least once. all: every path.",
)
@click.option("--max-branches", type=click.IntRange(1), default=64, metavar="N", help="Most leaves (64).")
@click.option("--max-depth", type=click.IntRange(1, 50), default=12, metavar="N", help="Most questions on a path (12).")
@click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For all branches.")
@click.option("--jobs", type=click.IntRange(1), default=1, metavar="N", help="Branches to run at once.")
@click.option(
    "--out", type=FOLDER, help="For the leaves; an earlier exploration there resumes. Default: explored/NAME."
)
@click.option("--strict", is_flag=True, help="Also fail if a limit left branches out.")
@click.option("--html", type=FILE, callback=report_file, help="Also draw the tree as a page.")
@scenario_options
@click.option("--decider-model", metavar="MODEL", help="The model of a simulated user. Default: Sonnet.")
@click.option("--decider-url", metavar="URL", help="An OpenAI-compatible endpoint for that model.")
@shared.redact_option
@shared.allow_ungated
@shared.output_format
def command(
    scenario_file: Path,
    strategy: "Strategy",
    out: Path | None,
    strict: bool,
    html: Path | None,
    redact: Sequence[str],
    allow_ungated: bool,
    as_json: bool,
    given: Given,
    decider_model: str | None,
    decider_url: str | None,
    max_branches: int,
    max_depth: int,
    max_budget_usd: float | None,
    jobs: int,
) -> None:
    """Find a skill's decision tree by answering its questions every way.

    Questions that a rule covers stay pinned. Each leaf is judged by the scenario's assertions, and saved as a
    pinned scenario with its cassette. The model is called only for what comes after each fork.
    """
    from askgate.harness.cases.loading import load_scenario
    from askgate.harness.cases.refusals import check_scenario
    from askgate.harness.explore.explorer import Limits, explore
    from askgate.harness.report.tree_text import leaf_line, tree_text
    from askgate.harness.runs.folder import slug
    from askgate.harness.suites.progress import Meter
    from askgate.support.redaction import user_patterns

    scenario = load_scenario(scenario_file).overridden(given)
    models = FallbackChoice(decider_model=decider_model, decider_url=decider_url)
    models.check(has_user=True)
    scenario = replace(scenario, spec=models.with_models(scenario.spec))
    check_scenario(scenario, allow_ungated=allow_ungated)
    tell_notices([scenario])
    out = Path(os.path.abspath(out or Path("explored", slug(scenario.name))))
    meter, limits = Meter(tell), Limits(max_branches, max_depth, max_budget_usd, jobs)

    def on_leaf(leaf: "Leaf", number: int) -> None:
        meter.count(leaf.result)
        meter.usd += leaf.spent_usd if leaf.result.model == "live" else leaf.result.paid_usd
        tell(f"[{number}] {leaf_line(leaf)}")

    patterns = user_patterns(redact, scenario_file.absolute().parent)
    with meter.running():
        exploration = explore(scenario, strategy, limits, out, shared.runs_root(), patterns=patterns, on_leaf=on_leaf)
    tell(f"\n{tree_text(exploration)}\nscenarios and cassettes: {out}")
    if html:
        from askgate.harness.report.html.pages import write_exploration

        write_exploration(exploration, html)
    results = [leaf.result for leaf in exploration.leaves]
    is_incomplete = strict and bool(exploration.left_out_by_limits)
    if is_incomplete:
        tell("✗ --strict: a limit left branches out. Raise it and run the same command again to go on.")
    shared.finish(results, as_json, ok=False if is_incomplete else None, summary=_summary(exploration, out))


def _summary(exploration: "Exploration", out: Path) -> dict[str, object]:
    covered, offered = exploration.coverage
    leaves = exploration.leaves
    return {
        "outDir": str(out),
        "optionsCovered": covered,
        "options": offered,
        "modelCalls": sum(leaf.model_calls for leaf in leaves),
        "callsSaved": sum(leaf.calls_saved for leaf in leaves),
        "spentUsd": sum(leaf.spent_usd for leaf in leaves),
        "leaves": [
            {name: getattr(leaf, name) for name in ("name", "path", "outcome", "scenario", "cassette")}
            for leaf in leaves
        ],
        "leftOut": exploration.left_out,
    }
