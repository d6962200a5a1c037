"""The last step of action.yml: runs askgate on the inputs, and writes the job's summary and the step's outputs."""

import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.report.markdown import literal
from askgate.support.text import tell

REPORTS = {"--junit": "junit.xml", "--html": "report.html", "--markdown": "summary.md"}


def arguments(reports: Path) -> list[str]:
    command, against = os.environ["INPUT_COMMAND"].strip(), os.environ["INPUT_AGAINST"].strip()
    if command not in ("replay", "eval"):
        raise UsageError(f"the input `command` is {command!r}", "It takes replay or eval.")
    if against and command != "eval":
        raise UsageError("the input `against` is only for eval", "Add `command: eval`.")
    try:
        flags = shlex.split(os.environ["INPUT_ARGS"])
    except ValueError as error:
        raise UsageError(f"cannot split the input `args`: {error}", "Check its quotes.") from None
    paths = [line.strip() for line in os.environ["INPUT_PATHS"].split("\n") if line.strip()]
    if not paths:
        raise UsageError("the input `paths` is empty", "Name a file or folder, or leave the input out.")
    # These come first, so that a flag in `args` that lacks its value cannot take one of them.
    own = ["--output-format=json", *(f"{flag}={reports / name}" for flag, name in REPORTS.items())]
    own += [f"--against={against}"] if against else []
    return [command, *own, *(f"./{path}" if path.startswith("-") else path for path in paths), *flags]


def run(reports: Path) -> tuple[int, dict]:
    """The exit code and the envelope. Runs are kept out of the checkout, where they would make cassettes stale."""
    command = [sys.executable, "-I", "-m", "askgate", "--run-dir", f"{reports}-runs", *arguments(reports)]
    result = reports / "result.json"
    with result.open("wb") as stdout:
        code = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stdout).returncode
    try:
        return code, json.loads(result.read_bytes())
    except ValueError:
        raise UsageError(f"askgate exited with {code} and printed no result", "See the step's log.") from None


def summary(reports: Path, error: dict | None) -> str:
    if (written := reports / REPORTS["--markdown"]).exists():
        return written.read_text(encoding="utf-8")
    if not error:
        return "## askgate wrote no report\n\nSee the step's log.\n"
    reasons = [literal(text, 1000) for text in (error["message"], error.get("hint")) if text]
    return "\n\n".join(["## ✗ askgate could not run", *reasons]) + "\n"


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def main() -> int:
    reports = Path(tempfile.mkdtemp(prefix="askgate-", dir=os.environ["RUNNER_TEMP"]))
    append("GITHUB_OUTPUT", f"reports={reports}\n")
    # The runner obeys commands that it finds in the log, which will hold a suite's and a model's text.
    token = secrets.token_hex(16)
    tell(f"::stop-commands::{token}")
    try:
        code, envelope = run(reports)
    except UsageError as error:
        tell(f"error: {error.message}\n{error.hint}")
        code, envelope = 2, {"error": {"message": error.message, "hint": error.hint}}
    finally:
        tell(f"::{token}::")
    append("GITHUB_STEP_SUMMARY", summary(reports, envelope.get("error")))
    comparison = envelope.get("summary", {}).get("comparison") or {}
    append("GITHUB_OUTPUT", f"verdict={comparison.get('verdict', '')}\n")
    return code


sys.exit(main())
