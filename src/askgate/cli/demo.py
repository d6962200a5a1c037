import io
import json
import os
import shlex
import shutil
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.errors import RunError, UsageError
from askgate.gates.types import Json
from askgate.support.text import tell

_SKILL = "order-archive"
# What each step is for, its command, and the exit code that it is meant to have.
_STEPS = (
    ("Have a suite written for the skill, and proved.", f"draft {_SKILL} --cases 4", 0),
    ("Run the suite. The skill guesses what only its user knows, so this fails.", f"eval {_SKILL}", 1),
    ("Search for an edit, and confirm it on held-back cases.", f"improve {_SKILL} --apply --html improve.html", 0),
    ("Run the suite on the edited skill, and record it.", f"eval {_SKILL} --record cassettes", 0),
    ("Check the recordings. This starts no agent and calls no model.", "replay cassettes --strict", 0),
)
_ENDING = f"""
In CI:
  askgate replay cassettes --strict      with no key: fails once the skill differs from what was recorded
  askgate eval {_SKILL} --against git:main --fail-if worse      with a key: fails if an edit made it worse

The skill, its suite, the cassettes and improve.html are in {{folder}}
The models were scripted, so these scores say nothing about a real one. For your own skill: askgate draft PATH"""


@click.command()
@click.option("--skill-only", is_flag=True, help=f"Only write the skill, to ./{_SKILL}, and list the steps to type.")
@shared.output_format
def command(skill_only: bool, as_json: bool) -> None:
    """See a skill tested and improved: the real agent, scripted models, no key.

    It runs draft, eval, improve and replay on a small skill, in a new temporary folder that it leaves for you.
    With ASKGATE_DEMO=1 the same scripts play the models for a draft, eval or improve that you type.
    """
    if skill_only:
        _write_skill(Path())
        steps = "".join(f"\n  askgate {line}" for _, line, _ in _STEPS)
        tell(f"Wrote {_SKILL}/SKILL.md. With no key, type:\n  export ASKGATE_DEMO=1{steps}\n  unset ASKGATE_DEMO")
        shared.finish([], as_json, folder=os.getcwd())
    from askgate.cli.envelope import print_envelope

    folder, runs_root = tempfile.mkdtemp(prefix="askgate-demo-"), shared.runs_root().absolute()
    text = _write_skill(Path(folder)).read_text("utf-8").rpartition("---\n")[2].strip()
    tell("The agent is the real Claude Code. Every model is scripted, so this needs no key and costs nothing.")
    tell(f"The skill, {_SKILL}, says:\n  {text}\n\n$ cd {shlex.quote(folder)}\n$ export ASKGATE_DEMO=1")
    os.environ["ASKGATE_DEMO"] = "1"
    for number, (purpose, line, meant) in enumerate(_STEPS, 1):
        tell(f"\n── {number}. {purpose}\n$ askgate {line}")
        with chdir(folder):
            code, envelope = _run(line, runs_root)
        if code != meant:
            raise RunError(f"the demo's step {number} ended with exit code {code}", "Run `askgate doctor`.")
        if line.startswith("eval"):
            results = envelope["results"]
    tell(_ENDING.format(folder=folder))
    if as_json:
        print_envelope("demo", ok=True, results=results, folder=folder)


def script_the_models(context: click.Context) -> None:
    """Gives the command that `context` is about to run the demo's models, as the defaults of its flags."""
    if (name := context.invoked_subcommand) in ("draft", "eval", "improve"):
        from askgate.cli.demo_models import scripted_models

        tell("Every model is scripted for the demo's skill, since ASKGATE_DEMO is set.")
        context.default_map = {name: context.with_resource(scripted_models()) | {"jobs": 2}}


def _write_skill(folder: Path) -> Path:
    from askgate.cli.demo_models import FILES

    try:
        (folder / _SKILL).mkdir()
    except FileExistsError:
        raise UsageError(f"{_SKILL} exists already", "Run this in another folder.") from None
    return shutil.copyfile(FILES / _SKILL / "SKILL.md", folder / _SKILL / "SKILL.md")


def _run(line: str, runs_root: Path) -> tuple[int, Json]:
    """The exit code and the envelope of an askgate command."""
    arguments = ["--run-dir", str(runs_root), *line.split(), "--output-format", "json"]
    with redirect_stdout(io.StringIO()) as printed:
        code = click.get_current_context().find_root().command.main(arguments, "askgate", standalone_mode=False)
    return code or 0, json.loads(printed.getvalue())
