import os
from pathlib import Path
from typing import NamedTuple

import click

from askgate.cli import options as shared
from askgate.cli.options import ANY_PATH, FILE, F
from askgate.cli.run_options import Given, fallback_options, skill_options
from askgate.errors import UsageError
from askgate.harness.deciders.fallback import FallbackChoice, open_fallback
from askgate.harness.report.terminal import Progress, footer
from askgate.harness.runs.live import run_live
from askgate.harness.runs.preflight import check_spec
from askgate.harness.runs.supervisor import Examiner, FinishedRun, Supervisor
from askgate.harness.spec import RunSpec
from askgate.support.files import read_text
from askgate.support.text import tell


class SkillRun(NamedTuple):
    """What `skill` and `probe-dispatch` share."""

    folder_path: Path
    prompt: str | None
    prompt_file: Path | None
    allow_ungated: bool
    dry_run: bool

    def run(
        self, given: Given, fallback: FallbackChoice, as_json: bool, examine: Examiner = lambda run: ()
    ) -> FinishedRun:
        fallback.check(has_user="user" in given)
        fallback, spec = fallback.or_prompt(), fallback.with_models(self._spec().overridden(given))
        check_spec(spec, allow_ungated=self.allow_ungated)
        if self.dry_run:
            from askgate.harness.runs.dry_run import check_start
            from askgate.support.yaml_types import dump_yaml

            tell("\n".join(check_start([spec], fallback, shared.runs_root())))
            channel = next(iter(fallback.channels), f"--on-unanswered {fallback.on_unanswered or 'fail'}")
            tell(dump_yaml({"run": spec, "fallback": channel}) + "Dry run: nothing was started.")
            shared.finish([], as_json, plan={"run": spec, "terminal": channel})
        with open_fallback(fallback) as decider:
            run = run_live(spec, Supervisor(decider, Progress(), examine=examine), shared.runs_root())
        tell("\n" + footer(run.result))
        return run

    def _spec(self) -> RunSpec:
        if (self.prompt is None) == (self.prompt_file is None):
            problem = "give the prompt once" if self.prompt_file else "say what the agent should do"
            raise UsageError(problem, 'Either as an argument, "PROMPT", or with --prompt-file FILE.')
        folder, prompt = (
            os.path.abspath(self.folder_path),
            read_text(self.prompt_file) if self.prompt_file else self.prompt,
        )
        return RunSpec(name=os.path.basename(folder), prompt=prompt or "", plugins=[folder])


def skill_arguments(function: F) -> F:
    """Gives the command `skill`."""
    return shared.gathered(
        "skill",
        SkillRun,
        click.Argument(["folder_path"], metavar="FOLDER", type=ANY_PATH),
        click.Argument(["prompt"], required=False),
        click.Option(["--prompt-file"], type=FILE, help="Read the prompt from a file."),
        click.Option(["--allow-ungated"], is_flag=True, help="Accept a permission mode that skips gates."),
        click.Option(["--dry-run"], is_flag=True, help="Check everything and show the plan, but start nothing."),
    )(function)


@click.command()
@skill_arguments
@skill_options
@fallback_options()
@shared.output_format
def command(skill: SkillRun, given: Given, fallback: FallbackChoice, as_json: bool) -> None:
    """Run the agent on a skill, and answer its gates.

    FOLDER is a plugin or a bare skill folder. Rules answer first, then the permission policy, then one of
    --decider-dir, --decider-cmd, --decider-llm and --on-unanswered. With none of those you are asked at a
    terminal; elsewhere a question that no rule covers fails the run.

    \b
    askgate skill ./report "Write the report" --answer "format=PDF"
    askgate skill ./report "Write the report" --decider-dir D &   (then see `askgate gates --help`)
    """
    shared.finish([skill.run(given, fallback, as_json).result], as_json)
