from functools import partial

import click

from askgate.cli import options as shared
from askgate.cli.run_options import Given, fallback_options, skill_options
from askgate.cli.skill import SkillRun, skill_arguments
from askgate.errors import UsageError
from askgate.harness.cases.probe import DispatchReport, check_dispatch, dispatch_reports
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.support.text import tell

_REFUSED = ("--decider-llm", "--decider-url", "--decider-model", "--intent")


@click.command()
@skill_arguments
@skill_options
@click.option("--expect-write", metavar="SUFFIX", help="The sub-agent must write a file whose path ends in SUFFIX.")
@fallback_options(refused=_REFUSED)
@shared.output_format
def command(skill: SkillRun, given: Given, expect_write: str | None, fallback: FallbackChoice, as_json: bool) -> None:
    """Check that a skill starts exactly one sub-agent.

    It is a `skill` run that also reports the sub-agent's type, the files that it read, its denials and whether
    it delivered.

    \b
    askgate probe-dispatch ./review "Review uploads/a.md" --upload a.md --expect-write outputs/review.md
    """
    for flag in _REFUSED:
        if getattr(fallback, flag[2:].replace("-", "_")):
            raise UsageError(
                f"`probe-dispatch` does not take {flag}",
                "Use --answer, --decider-dir or --decider-cmd, or `askgate skill --decider-llm`.",
            )
    if expect_write == "":
        raise UsageError("--expect-write is empty, so any file would do", "For example: --expect-write review.md")
    run = skill.run(given, fallback, as_json, partial(check_dispatch, expect_write=expect_write))
    reports = dispatch_reports(run, expect_write)
    for report in reports:
        tell(_describe(report))
    shared.finish([run.result], as_json, dispatches=reports)


def _describe(report: DispatchReport) -> str:
    facts = {
        "read": report.files_read,
        "wrote": report.files_written,
        "denied": report.denials,
        "other errors": report.errors,
        "delivered": ["yes" if report.delivered else "no"],
    }
    lines = (f"  {name}: {', '.join(values) or 'none'}" for name, values in facts.items())
    return "\n".join([f"sub-agent {report.agent_type} ({report.status})", *lines])
