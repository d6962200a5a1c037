from typing import TYPE_CHECKING, Any

import click

from askgate.cli import options as shared
from askgate.cli.skill import run_skill, skill_options
from askgate.errors import UsageError
from askgate.support.text import tell

if TYPE_CHECKING:
    from askgate.harness.runs.folder import RunFolder
    from askgate.harness.runs.result import RunResult
    from askgate.harness.scenarios.probe import DispatchReport

_REFUSED = ("--decider-llm", "--decider-url", "--decider-model", "--intent")


@click.command()
@skill_options
@click.option("--expect-write", metavar="SUFFIX", help="The sub-agent must write a file whose path ends in SUFFIX.")
@shared.fallback_options(refused=_REFUSED)
def command(expect_write: str | None, as_json: bool, **options: Any) -> None:
    """Check that a skill starts exactly one sub-agent.

    It is a `skill` run that also reports the sub-agent's type, the files that it read, its denials and whether
    it delivered.

    \b
    askgate probe-dispatch ./review "Review uploads/a.md" --upload a.md --expect-write outputs/review.md
    """
    from askgate.harness.assertions.evidence import collect_evidence
    from askgate.harness.scenarios.probe import probe

    for flag in _REFUSED:
        if options[flag[2:].replace("-", "_")]:
            raise UsageError(
                f"`probe-dispatch` does not take {flag}",
                "Use --answer, --decider-dir or --decider-cmd, or `askgate skill --decider-llm`.",
            )
    if expect_write == "":
        raise UsageError("--expect-write is empty, so any file would do", "For example: --expect-write review.md")
    reports: list[DispatchReport] = []

    def examine(folder: "RunFolder", result: "RunResult") -> None:
        reports.extend(probe(collect_evidence(folder), result, expect_write))

    result = run_skill(options, as_json, examine)
    for report in reports:
        tell(_describe(report))
    shared.finish([result], as_json, dispatches=reports)


def _describe(report: "DispatchReport") -> str:
    facts = {
        "read": report.files_read,
        "wrote": report.files_written,
        "denied": report.denials,
        "other errors": report.errors,
        "delivered": ["yes" if report.delivered else "no"],
    }
    lines = (f"  {name}: {', '.join(values) or 'none'}" for name, values in facts.items())
    return "\n".join([f"sub-agent {report.agent_type} ({report.status})", *lines])
