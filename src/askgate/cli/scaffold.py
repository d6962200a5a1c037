import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from askgate.cli import options as shared
from askgate.errors import UsageError
from askgate.support.files import write_atomic
from askgate.support.redaction import Redactor, user_patterns
from askgate.support.text import one_line, tell

if TYPE_CHECKING:
    from askgate.harness.cases.scenario import Scenario


@click.command()
@click.argument("run", required=False)
@click.option("--from-transcript", "transcript", type=shared.FILE, help="Take a real conversation in place of a run.")
@click.option("--conversation", metavar="ID", help="Which one, if the file has several, as OpenCode's store does.")
@shared.redact_option
@click.option("--out", "-o", type=shared.FILE, help="Write it here, such as report.scenario.yaml. Default: stdout.")
@click.option("--force", is_flag=True, help="Replace the file at --out.")
@shared.output_format
def command(
    run: str | None,
    transcript: Path | None,
    conversation: str | None,
    redact: tuple[str, ...],
    out: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write a scenario that pins a finished run's answers.

    RUN is a run id, a run folder or a --run-dir path; without it, the newest run. The scenario's paths are
    relative to --out, or else to the current folder. With --from-transcript it has a conversation's prompt,
    follow-ups and pins. Secrets are redacted.
    """
    from askgate.harness.cases.layout import VERSION
    from askgate.harness.cases.scaffold import scaffold
    from askgate.harness.cases.scenario import scenario_to_data
    from askgate.harness.runs.folder import require_run
    from askgate.support.yaml_types import dump_yaml

    if out and out.exists() and not force:
        raise UsageError(f"{out} already exists", "Give another --out, or add --force to replace it.")
    if run and transcript:
        raise UsageError("RUN and --from-transcript both say what to start from", "Leave out one of them.")
    if conversation and not transcript:
        raise UsageError("--conversation needs --from-transcript", "Add it, or leave it out.")
    redactor = Redactor(user_patterns(redact, Path.cwd()))
    name = out.stem.removesuffix(".scenario") if out else None
    if transcript:
        scenario = _from_transcript(transcript, conversation, name or "conversation", redactor)
    else:
        root = shared.runs_root()
        scenario = scaffold(require_run(run or str(root), root), name, redactor)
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


def _from_transcript(file: Path, conversation: str | None, name: str, redactor: Redactor) -> "Scenario":
    from askgate.harness.cases.from_transcript import scenario_from
    from askgate.sensor.audit.conversations import Dialogue
    from askgate.transcripts.files import read_conversation

    dialogue = Dialogue(read_conversation(file, conversation))
    scenario = scenario_from(dialogue, name, redactor)
    for correction in dialogue.corrections:
        scenario.notices.append(
            f'you corrected the agent ("{one_line(redactor.redact(correction.said), 60)}"), and this scenario passes '
            f"on that mistake. For a test that fails on it: {correction.draft_command(file, conversation)}"
        )
    return scenario
