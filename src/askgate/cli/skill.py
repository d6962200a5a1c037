import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from askgate.cli import options as shared
from askgate.cli.options import ANY_PATH, FILE, FOLDER, F
from askgate.errors import UsageError
from askgate.harness.spec import MAX_REPLIES, Folder, PermissionMode, RunSpec, check_spec
from askgate.support.files import read_text
from askgate.support.text import tell

if TYPE_CHECKING:
    from askgate.harness.runs.live import Examiner
    from askgate.harness.runs.result import RunResult

_MODES = get_args(PermissionMode)


def skill_options(function: F) -> F:
    """All that `run_skill` reads, but for the terminal's options."""
    return shared.together(
        click.argument("skill_folder", metavar="FOLDER", type=ANY_PATH),
        click.argument("prompt", required=False),
        click.option("--prompt-file", type=FILE, help="Read the prompt from a file."),
        click.option("--plugin", multiple=True, type=FOLDER, help="Load another plugin or skill folder too."),
        click.option("--upload", multiple=True, type=ANY_PATH, help="Copy a file to uploads/ in the workspace."),
        click.option("--folder", multiple=True, type=FOLDER, help="Copy a folder into the workspace."),
        click.option("--mcp-config", type=FILE, help="MCP servers for this run; yours are not loaded."),
        click.option(
            "--agent", default="claude", metavar="NAME", help="claude, opencode, codex, gemini, qwen or kimi."
        ),
        click.option("--agent-cmd", metavar="CMD", help="Any other agent that speaks the Agent Client Protocol."),
        click.option("--model", help="The agent's model."),
        click.option("--model-script", type=FILE, help="Replace the model with turns written in YAML. No key."),
        click.option("--timeout", "timeout_ms", type=click.IntRange(1), metavar="MS", help="For the whole run."),
        click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For the agent."),
        shared.rule_options,
        click.option(
            "--permissions",
            type=click.Choice(["policy", "ask"]),
            default="policy",
            help="ask: allow nothing by policy, and send every request to whoever answers.",
        ),
        click.option("--permission-mode", type=click.Choice(_MODES), default="default", help="The agent's own mode."),
        shared.allow_ungated,
        click.option(
            "--max-replies",
            type=click.IntRange(0),
            default=MAX_REPLIES,
            metavar="N",
            help=f"Most prose questions ({MAX_REPLIES}).",
        ),
        click.option("--allow-stall", is_flag=True, help="Pass although the agent waits on a prose question."),
        click.option("--clarify", is_flag=True, help="Load the guide and the sensor's hooks into the workspace."),
        click.option("--dry-run", is_flag=True, help="Check everything and show the plan, but start nothing."),
        shared.output_format,
    )(function)


@click.command()
@skill_options
@shared.fallback_options()
def command(as_json: bool, **options: Any) -> None:
    """Run the agent on a skill, and answer its gates.

    FOLDER is a plugin or a bare skill folder. Rules answer first, then the permission policy, then one of
    --decider-dir, --decider-cmd, --decider-llm and --on-unanswered. With none of those you are asked at a
    terminal; elsewhere a question that no rule covers fails the run.

    \b
    askgate skill ./report "Write the report" --answer "format=PDF"
    askgate skill ./report "Write the report" --decider-dir D &   (then see `askgate gates --help`)
    """
    shared.finish([run_skill(options, as_json)], as_json)


def run_skill(options: dict[str, Any], as_json: bool, examine: "Examiner | None" = None) -> "RunResult":
    from askgate.harness.deciders.fallback import open_fallback
    from askgate.harness.report.footer import footer
    from askgate.harness.report.progress import Progress
    from askgate.harness.runs.live import run_live

    choice = shared.take_fallback(options)
    choice.check()
    choice = choice.or_prompt()
    spec = _spec(options)
    check_spec(spec, allow_ungated=options["allow_ungated"])
    if options["dry_run"]:
        _show_plan(spec, next(iter(choice.channels), f"--on-unanswered {choice.on_unanswered or 'fail'}"), as_json)
    with open_fallback(choice) as terminal:
        result = run_live(spec, terminal, shared.runs_root(), observe=Progress(), examine=examine)
    tell("\n" + footer(result))
    return result


def _spec(options: dict[str, Any]) -> RunSpec:
    if (options["prompt"] is None) == (options["prompt_file"] is None):
        raise UsageError("give the prompt once", 'Either as an argument, "PROMPT", or with --prompt-file FILE.')
    if options["agent_cmd"] and options["agent"] != "claude":
        raise UsageError("--agent and --agent-cmd both name the agent", "Keep one of them.")
    same_name = ("agent", "agent_cmd", "model", "timeout_ms", "max_budget_usd", "permission_mode")
    return RunSpec(
        name=Path(os.path.abspath(options["skill_folder"])).name,
        prompt=read_text(options["prompt_file"]) if options["prompt_file"] else options["prompt"],
        plugins=[os.path.abspath(path) for path in (options["skill_folder"], *options["plugin"])],
        uploads=[os.path.abspath(path) for path in options["upload"]],
        folders=[Folder(os.path.abspath(path)) for path in options["folder"]],
        mcp_config=options["mcp_config"] and os.path.abspath(options["mcp_config"]),
        model_script=options["model_script"] and os.path.abspath(options["model_script"]),
        ask_permissions=options["permissions"] == "ask",
        rules=shared.take_rules(options),
        **{name: options[name] for name in (*same_name, "max_replies", "allow_stall", "clarify")},
    )


def _show_plan(spec: RunSpec, terminal: str, as_json: bool) -> None:
    from askgate.harness.runs.pins import dump_yaml

    plan = {"run": spec, "terminal": terminal}
    tell(dump_yaml(plan) + "Dry run: nothing was started.")
    shared.finish([], as_json, plan=plan)
