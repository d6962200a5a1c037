import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from threading import Thread

import click

from askgate.cli import options as shared
from askgate.support.text import tell

_FILES = Path(__file__).with_name("demo_files")
_DRIVERS_CHOICES = {"Audience": ["Developers"], "Sections": ["Features", "Upgrade steps"]}


@click.command()
@shared.output_format
def command(as_json: bool) -> None:
    """See a whole run: the real agent, a bundled skill, a scripted model. No key.

    At a terminal you answer. Elsewhere a bundled driver does, with `askgate gates` and `askgate answer`.
    """
    from askgate.harness.deciders.fallback import FallbackChoice, open_fallback
    from askgate.harness.report.terminal import Progress, footer
    from askgate.harness.runs.live import run_live
    from askgate.harness.runs.supervisor import Supervisor
    from askgate.harness.spec import RunSpec

    spec = RunSpec(
        name="demo",
        prompt="Outline the release notes.",
        plugins=[str(_FILES / "release-outline")],
        model_script=str(_FILES / "model-script.yaml"),
    )
    with tempfile.TemporaryDirectory(prefix="askgate-demo-") as directory:
        choice = FallbackChoice().or_prompt()
        driver = Thread(target=_drive, args=(directory,), daemon=True)
        if choice.on_unanswered is None:
            choice = FallbackChoice(decider_dir=Path(directory))
            driver.start()
        with open_fallback(choice) as fallback:
            result = run_live(spec, Supervisor(fallback, Progress()), shared.runs_root()).result
        if driver.is_alive():
            driver.join()
    if result.passed:
        notes = Path(f"{result.out_dir}/work/outputs/release-notes.md").read_text(encoding="utf-8")
        tell("\noutputs/release-notes.md:\n" + "".join(f"  | {line}" for line in notes.splitlines(True)).rstrip())
    tell("\n" + footer(result))
    shared.finish([result], as_json)


def _drive(directory: str) -> None:
    line = _askgate("gates", directory, "--next")
    while line and not (gate := json.loads(line)).get("done"):
        labels = _DRIVERS_CHOICES[gate["questions"][0]["header"]]
        flags = [part for label in labels for part in ("--choose", label)]
        line = _askgate("answer", directory, "--gate", str(gate["seq"]), *flags, "--next")


def _askgate(*arguments: str) -> bytes:
    tell(f"driver$ askgate {shlex.join(arguments)}")
    return subprocess.run([sys.executable, "-m", "askgate", *arguments], stdout=subprocess.PIPE, check=False).stdout
