"""The digests in a trial log of askgate 0.1, so that `--resume` keeps its trials.

They cover only some of a plugin's files. So one counts only while no file of the plugin is newer than the log.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from askgate.harness.agents.traits import BULKY_TOOLS
from askgate.harness.cases.scenario import Case, Check
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.expectations import Expectation
from askgate.harness.ignoring import IgnoreRules
from askgate.harness.inputs import Project
from askgate.harness.runs.git import committed_files
from askgate.harness.snapshots import Snapshot, file_digest
from askgate.harness.suites.digests import input_paths, json_digest, visible_files
from askgate.support.front_matter import SKILL_FILE

_INSTRUCTIONS = (
    *(SKILL_FILE, "*/**/*.md", "skills/*/*", "hooks/*", "bin/*", ".claude-plugin/*", ".mcp.json"),
    *(f"**/{folder}/**/*" for folder in ("scripts", "references", "assets", "templates")),
)
_CODE = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".go", ".rs", ".ps1")


def first_digest(case: Case, log_started: float, *, is_baseline: bool = False) -> str | None:
    """The digest that the log would hold for the case, or None if that could hide an edit."""
    scenario, spec = case.scenario, case.scenario.spec
    try:
        if any(visible_files(plugin, spec.hidden).last_change > log_started for plugin in spec.plugins):
            return None
        snapshots = case.plugin_digests.items() if is_baseline else ()
        if not all(digest.endswith(visible_files(path, spec.hidden).identity) for path, digest in snapshots):
            return None  # That baseline ran without files that it has now.
        groups = [_instructions(Path(plugin), spec.hidden) for plugin in spec.plugins]
        groups += [{Path(path), *Path(path).rglob("*")} for path in input_paths(spec)]
        digests = [json_digest([file_digest(file) for file in sorted(files) if file.is_file()]) for files in groups]
    except OSError:
        return None
    digests += [_project_digest(spec.project, spec.hidden)] if spec.project else []
    checks = list(map(_without_reference, case.checks))
    scored, unscored = ([check for check in checks if check.scored == wanted] for wanted in (True, False))
    assertions = [check.assertion for check in (*(check for check in scenario.checks if check.is_waiver), *scored)]
    withheld = [tool for tool in spec.disallowed_tools if scenario.path or tool not in BULKY_TOOLS]  # It offered those.
    options = [
        msgspec.structs.replace(spec, disallowed_tools=withheld, hidden=[]),
        scenario.on_unanswered,
        scenario.intent,
        assertions,
    ]
    return json_digest([options, list(map(_fields, scored)), list(map(_fields, unscored)), digests])


def _without_reference(check: Check) -> Check:
    """askgate 0.1 gave its judge no `expected_output`."""
    if isinstance(wanted := check.assertion.value, Expectation):
        return msgspec.structs.replace(check, assertion=Assertion("expectation", wanted.text))
    return check


def _fields(check: Check) -> dict[str, object]:
    return {"name": check.name, "assertion": check.assertion, "weight": check.weight, "arm": check.arm or "both"}


def _project_digest(project: Project, hidden: Sequence[str]) -> str:
    if project.ref:
        return json_digest(committed_files(Path(project.source), project.ref))
    files = visible_files(project.source, hidden, is_project=True)
    return json_digest([(os.fsencode(name), digest) for name in files.names if (digest := files.digest(name))])


def _instructions(plugin: Path, hidden: Sequence[str]) -> set[Path]:
    unignored = Snapshot(plugin, follow_links=False, rules=IgnoreRules(plugin, plugin)).names
    files = {file for pattern in _INSTRUCTIONS for file in plugin.glob(pattern)}
    files |= {plugin / name for name in unignored if name.endswith(_CODE)}
    if (skill := plugin / SKILL_FILE).is_file():
        text = skill.read_bytes()
        files |= {file for file in plugin.iterdir() if os.fsencode(file.name) in text}
    suites = tuple(f"{path}/" for path in hidden if path.startswith(f"{plugin}/"))
    return {file for file in files if not str(file).startswith(suites)}
