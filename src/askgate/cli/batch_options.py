"""Options for the commands that run many things, and how those commands report."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from askgate.cli.options import FILE, F, rule_options, take_rules, together
from askgate.errors import UsageError
from askgate.support.text import count, tell

if TYPE_CHECKING:
    from askgate.harness.assertions.evidence import Evidence
    from askgate.harness.runs.result import RunResult
    from askgate.harness.scenarios.scenario import Scenario


def batch_options(function: F) -> F:
    """Gives the command `jobs`, `shard`, `junit` and `html`."""
    return together(
        click.option("--jobs", "-j", type=click.IntRange(1), default=1, metavar="N", help="Run N at a time."),
        click.option("--shard", metavar="I/N", help="Run only the Ith of N parts, for a CI matrix."),
        click.option("--junit", type=FILE, callback=report_file, help="Write the results as JUnit XML."),
        click.option("--html", type=FILE, callback=report_file, help="Write the results as one HTML page."),
    )(function)


def override_options(function: F) -> F:
    """Flags that change every scenario's run. Read them with `take_scenarios`."""
    return together(
        click.option("--agent", metavar="NAME", help="In place of each scenario's agent."),
        click.option("--agent-cmd", metavar="CMD", help="Any other agent that speaks the Agent Client Protocol."),
        click.option("--model", help="In place of each scenario's model."),
        click.option("--model-script", type=FILE, help="Replace the model with turns written in YAML. No key."),
        click.option("--no-model-script", is_flag=True, help="Use the real model although a scenario has a script."),
        click.option("--timeout", "timeout_ms", type=click.IntRange(1), metavar="MS", help="For each run."),
        rule_options,
    )(function)


def take_scenarios(paths: Sequence[Path], options: dict[str, Any]) -> "list[Scenario]":
    from askgate.harness.scenarios.loading import find_scenarios, load_scenario

    rules, overrides = take_rules(options), _overrides(options)
    loaded = map(load_scenario, find_scenarios(paths))
    return [scenario.with_spec(rules=rules + scenario.spec.rules, **overrides) for scenario in loaded]


def _overrides(options: dict[str, Any]) -> dict[str, Any]:
    for one, other in (("agent", "agent_cmd"), ("model_script", "no_model_script")):
        if options[one] and options[other]:
            raise UsageError(f"--{one} does not go with --{other}".replace("_", "-"), "Keep one of them.")
    changes = {name: options[name] for name in ("model", "timeout_ms", "allow_stall") if options.get(name)}
    if options["agent"] or options["agent_cmd"]:
        changes |= {"agent": options["agent"] or "claude", "agent_cmd": options["agent_cmd"]}
    if options["model_script"] or options["no_model_script"]:
        changes["model_script"] = options["model_script"] and os.path.abspath(options["model_script"])
    return changes


def report_file(_context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """A flag that is taken for a switch gets the first scenario or cassette as its file."""
    if path is not None:
        flag = option.opts[0]
        if path.suffix in (".yaml", ".yml", ".json") and os.path.exists(path):
            raise UsageError(f"{flag} would overwrite {path}", f"Put the name of the report after {flag}.")
        check_writable(path, flag)
    return path


def check_writable(path: Path, flag: str) -> None:
    """To learn it after the runs would waste them."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{path} is not a regular file", f"Give {flag} the name of a file.")
    existing = next(folder for folder in path.absolute().parents if os.path.exists(folder))
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise UsageError(f"cannot write {path}", f"Give {flag} a path in a folder that you can write to.")


def tell_notices(scenarios: "Sequence[Scenario]") -> None:
    """Each notice once, however many scenarios have it."""
    sources: dict[str, list[str]] = {}
    for scenario in scenarios:
        for notice in scenario.notices:
            sources.setdefault(notice, []).append(scenario.source)
    for notice, (first, *others) in sources.items():
        tell(f"note: {first}{f' and {len(others)} more' if others else ''}: {notice}")


def tell_result(result: "RunResult", done: int, total: int) -> None:
    """Among many, a run that passed and has nothing to add takes one line."""
    from askgate.harness.report.footer import footer, headline

    if total == 1:
        tell("\n" + footer(result))
    else:
        uneventful = result.passed and not (result.warnings or result.non_deterministic or result.refused_unasked)
        tell(f"[{done}/{total}] {headline(result) if uneventful else footer(result)}")


def tell_totals(results: "Sequence[RunResult]") -> None:
    if len(results) != 1:
        failed = list(dict.fromkeys(result.name for result in results if not result.passed))
        passed = sum(result.passed for result in results)
        cost = sum(result.cost.usd for result in results if result.cost and result.model == "live")
        spent = f" (${cost:.4f})" if cost else ""
        tell(
            f"\n{passed} of {count(len(results), 'run')} passed{spent}"
            + f"; failed: {', '.join(failed)}" * bool(failed)
        )


def write_reports(
    results: "Sequence[RunResult]",
    junit: Path | None,
    html: Path | None,
    seconds: Mapping[str, float] | None = None,
    replays: "Mapping[str, Evidence] | None" = None,
) -> None:
    if junit:
        from askgate.harness.report.junit import write_junit

        write_junit(results, junit, seconds)
    if html:
        from askgate.harness.report.html import write_report

        write_report(results, html, replays=replays)
