"""Executing the commands of `command` assertions. A plain replay never comes here."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.commands import SKILL_VARIABLE, CommandCheck, shared_runs, skill_variables_in
from askgate.harness.checks.evidence import CommandOutcome
from askgate.harness.plugins import Plugin
from askgate.harness.runs.fingerprints import keep_files_left
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.hiding import programs_for, view_of
from askgate.harness.runs.shell import run_to_end, shell_command
from askgate.harness.sandbox.confinement import confined, git_programs, why_no_sandbox
from askgate.harness.sandbox.toolchains import link_into
from askgate.harness.sandbox.variables import run_variables
from askgate.harness.sandbox.view import real
from askgate.harness.spec import RunSpec
from askgate.llm.claude_binary import clean_environment
from askgate.support.text import one_line

# A sandbox that cannot start also exits with a code, which must not pass for the command's own.
_STARTED = "started\n"
_SAY_STARTED = ("/bin/sh", "-c", 'echo started; exec "$@"', "sh")
# It exits with a code of its own, as the failure of an early line must not pass for the expected one.
_STOP = (
    'askgate_stop() { set -- $? "${1-}"; case ${askgate_at-}$1$- in last* | 0*) ;; *e*) '
    'echo "askgate: a line before the last ended with code $1"; exit 125;; esac; '
    "askgate_at=${askgate_at:-$2}; return $1; }; trap askgate_stop ERR"
)


def commands_in(assertions: Sequence[Assertion]) -> list[CommandCheck]:
    return [assertion.value for assertion in assertions if isinstance(assertion.value, CommandCheck)]


def check_commands(assertions: Sequence[Assertion], spec: RunSpec) -> None:
    if commands_in(assertions) and not spec.allow_unsandboxed and (problem := why_no_sandbox()):
        raise UsageError(
            f"the assertion `command` runs code that the model wrote, and there is no sandbox: {problem}",
            "See `askgate doctor`, or add --allow-unsandboxed on a machine that you can throw away.",
        )


def run_commands(assertions: Sequence[Assertion], folder: RunFolder, spec: RunSpec) -> list[CommandOutcome]:
    """Runs them in order. Assertions that share a run of a command give it the shortest of their limits."""
    check_commands(assertions, spec)
    keep_files_left(folder)
    return [
        _run(checks[0].run, min(check.timeout_ms for check in checks), folder, spec)
        for checks in shared_runs(commands_in(assertions))
    ]


def _skill_variables(spec: RunSpec) -> dict[str, str]:
    """Each skill's folder under every variable that can mean no other."""
    folders: dict[str, set[Path]] = {}
    for skill in (skill for plugin in spec.plugins for skill in Plugin(real(plugin)).skills):
        for name in (SKILL_VARIABLE, f"{SKILL_VARIABLE}_{re.sub('[^A-Z0-9]', '_', skill.name.upper())}"):
            folders.setdefault(name, set()).add(skill.folder)
    return {name: str(*found) for name, found in folders.items() if len(found) == 1}


def _run(text: str, limit_ms: int, folder: RunFolder, spec: RunSpec) -> CommandOutcome:
    skills = _skill_variables(spec)
    for name in (name for name in skill_variables_in(text) if name not in skills):  # It would expand to nothing.
        known = f"use {' or '.join(f'${other}' for other in skills)}" if skills else "it has none"
        return CommandOutcome(text, not_run=f"${name} does not name one skill of this run: {known}")
    with tempfile.TemporaryDirectory(prefix="askgate-", ignore_cleanup_errors=True) as name:
        temporary, command = Path(name).resolve(), [*_SAY_STARTED, *shell_command(_stopping_at_a_failure(text))]
        view = view_of(spec, folder).showing([temporary], writable=True)
        if why_no_sandbox() is None:
            command = confined(command, view, folder.workspace, read_only=git_programs(folder.workspace))
        environment = clean_environment(temporary / "home") | {"TMPDIR": str(temporary)}
        link_into(temporary / "home", programs_for(spec, folder))
        environment |= run_variables(spec, folder.workspace, folder.agent_dir) | skills
        ended = run_to_end(command, environment, folder.workspace, limit_ms / 1000)
    if ended.exit_code is not None and not ended.is_cut and _STARTED not in ended.output:
        return CommandOutcome(text, not_run=f"the sandbox did not start: {one_line(ended.output, 300)}")
    output = ended.output if ended.is_cut else ended.output.partition(_STARTED)[2]
    if ended.exit_code and (reason := view.explain_failure(f"{output}\n{text}")):
        output += f"\naskgate: {reason}\n"
    return CommandOutcome(text, ended.exit_code, output, ended.is_cut)


def _stopping_at_a_failure(text: str) -> str:
    """The script under `set -e`, where also a failed `! a` or `a && b` on a line of its own ends it."""
    *early, last = _statements(text)
    if not early:
        return f"set -e; {last}"
    return f"{_STOP}; set -e; " + "\naskgate_stop\n".join(early) + f"\naskgate_stop last\n{last}"


def _statements(text: str) -> Iterator[str]:
    """The lines, with those together that the shell cannot parse alone, such as a loop or a here-document."""
    statement = ""
    while (split := text.partition("\n"))[1] and _has_code(split[2]):
        line, _, text = split
        statement += line
        if _has_code(statement) and _is_complete(statement):
            yield statement
            statement = ""
        else:
            statement += "\n"
    yield statement + text


def _has_code(text: str) -> bool:
    return any(line.strip()[:1] not in ("", "#") for line in text.split("\n"))


def _is_complete(statement: str) -> bool:
    parsed = subprocess.run([shell_command("")[0], "-n"], input=statement.encode(), capture_output=True, env={})
    return not (parsed.returncode or parsed.stderr or statement.endswith("\\"))
