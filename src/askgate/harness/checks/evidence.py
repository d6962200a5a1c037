"""What assertions are judged on. A live run collects it, and a cassette keeps it."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import UNSET, Struct, UnsetType

from askgate.errors import UsageError
from askgate.harness.events import Event, SubagentStarted
from askgate.harness.plugins import Plugin
from askgate.support.files import MIB, read_text
from askgate.support.front_matter import front_matter_value

if TYPE_CHECKING:
    from askgate.harness.runs.folder import RunFolder

MAX_BODY = MIB // 4
_MANAGED_FOLDERS = {".agents", ".claude", ".codex", ".forge", ".gemini", ".git", ".kimi", ".opencode", ".qwen"}
_WRITTEN_BY_HOST = re.compile(
    r"(^|/)(\.git/|\.claude/\.cc-writes/|\.forge/(\.|clarify/|decisions/|.*\.lock$)"
    r"|\.opencode/(node_modules/|package(-lock)?\.json$|bun\.lock$|\.gitignore$))"
)


class Artifact(Struct, frozen=True):
    """A file that the run made or changed."""

    path: str
    bytes: int
    sha256: str
    body: str | None = None  # None when it is binary, too large or a link.
    link: bool = False


class CommandOutcome(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """How the command of a `command` assertion ended."""

    run: str
    exit_code: int | None = None  # None if its time ran out.
    output: str = ""
    is_cut: bool = False  # Only the end of its output was kept.
    not_run: str | None = None  # Why it did not start.


class Evidence(Struct, kw_only=True):
    """A run's events and files. An assertion that needs a field which is None is not checked."""

    events: list[Event]
    inputs: dict[str, str] | None = None  # SHA-256 by path, before the run.
    files: dict[str, str] | None = None  # The same after it.
    listed_folders: list[str] | UnsetType = UNSET  # The only ones that `files` covers, in another tool's cassette.
    artifacts: list[Artifact] = []
    consulted: list[Artifact] = []  # What assertions read beyond `artifacts`, so that a replay can too.
    found_live: list[str] = []  # Assertions that failed before redaction, which can remove what they found.
    unresolved: list[str] | None = None  # The ledger's open and unwitnessed questions.
    judgements: dict[str, Any] = {}
    commands: list[CommandOutcome] = []
    workspace: Path | None = None  # Of a live run, where any file can still be read.
    secrets: list[str] = []  # The values that a live run was given.


def collect_evidence(folder: "RunFolder") -> Evidence:
    from askgate.harness.runs.fingerprints import digests_left

    evidence = Evidence(events=list(folder.events()), secrets=folder.secrets)
    if not folder.inputs.exists():  # The run failed before its workspace was ready.
        return evidence
    spec, workspace = folder.read_spec(), folder.workspace
    evidence.workspace = workspace
    evidence.inputs = folder.read_inputs()
    left = digests_left(folder)
    evidence.files = {path: left[path][1] for path in sorted(left)}
    evidence.artifacts = [
        _artifact(workspace, path, digest, size=left[path][0][1])
        for path, digest in evidence.files.items()
        if digest != evidence.inputs.get(path) and not is_written_by_host(path)
    ]
    if spec.clarify:
        from askgate.harness.runs.sensor_link import unresolved_questions

        evidence.unresolved = unresolved_questions(workspace)
    _add_declared_tools([event for event in evidence.events if isinstance(event, SubagentStarted)], spec.plugins)
    return evidence


def deleted_files(evidence: Evidence) -> list[str]:
    before, after = evidence.inputs or {}, evidence.files
    return [path for path in before if after is not None and path not in after and not in_managed_folder(path)]


def in_managed_folder(path: str) -> bool:
    """Whether the file is in a folder that askgate, git or the agent's host manages. A skill can write there too."""
    return not _MANAGED_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_written_by_host(path: str) -> bool:
    """Whether the agent's host, git or askgate writes the file by itself, so that it is never the skill's work."""
    return bool(_WRITTEN_BY_HOST.search(path))


def read_inside(workspace: Path, path: str, limit: int) -> bytes | None:
    """A file's bytes. None above the limit, and for anything that is, or leads to, no file of the workspace."""
    file = Path(os.path.realpath(workspace / path))
    if file.is_relative_to(os.path.realpath(workspace)) and file.is_file() and file.stat().st_size <= limit:
        return file.read_bytes()
    return None


def _artifact(workspace: Path, path: str, digest: str, size: int) -> Artifact:
    """A file that was made. It has no text if it is binary or large, or if a `command` has since changed it."""
    from hashlib import sha256

    if (workspace / path).is_symlink():
        return Artifact(path, size, digest, link=True)
    data = read_inside(workspace, path, MAX_BODY)
    if data is None or b"\0" in data or sha256(data).hexdigest() != digest:
        return Artifact(path, size, digest)
    try:
        return Artifact(path, size, digest, data.decode())
    except UnicodeDecodeError:
        return Artifact(path, size, digest)


def _add_declared_tools(started: list[SubagentStarted], plugins: list[str]) -> None:
    files = (file for plugin in plugins for file in Plugin(plugin).agents)
    tools_by_name = dict(map(_definition, files)) if started else {}
    for subagent in started:
        subagent.declared_tools = tools_by_name.get(subagent.agent_type.rpartition(":")[2], [])


def _definition(file: Path) -> tuple[str, list[str]]:
    """A sub-agent's name and tools."""
    try:
        text = read_text(file)
    except UsageError:
        return file.stem, []
    name, tools = front_matter_value(text, "name"), front_matter_value(text, "tools") or ""
    listed = ",".join(map(str, tools)) if isinstance(tools, list) else str(tools)
    return str(name or file.stem), re.sub(r"\(.*?\)", "", listed).replace(",", " ").split()
