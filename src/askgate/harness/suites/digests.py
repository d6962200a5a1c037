"""What a trial depends on, as digests."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from askgate.harness.cases.scenario import Case
from askgate.harness.cassettes.staleness import committed_files
from askgate.harness.ignoring import IgnoreRules
from askgate.harness.inputs import Project
from askgate.harness.snapshots import Snapshot, identity_of, short_digest
from askgate.harness.spec import RunSpec

T = TypeVar("T")

_SCRIPT = re.compile(r"\bbash ('/[^']+'|/\S+)$")  # As a scaffold script is started.


def digest_of(case: Case, known: dict[str, str]) -> str:
    """The digest of all that a trial of the case depends on. `known` keeps those of files between calls."""
    scenario, spec = case.scenario, case.scenario.spec

    def once(identify: Callable[[T, Sequence[str]], str], source: T) -> str:
        if (key := repr((identify, source, spec.hidden))) not in known:
            known[key] = identify(source, spec.hidden)
        return known[key]

    digests = [once(_plugin_digest, plugin) for plugin in spec.plugins]
    digests += [once(_input_digest, path) for path in input_paths(spec)]
    digests += [once(_project_digest, spec.project)] if spec.project else []
    options = [msgspec.structs.replace(spec, hidden=[]), scenario.on_unanswered, scenario.intent]
    return json_digest([options, scenario.checks, digests])


def input_paths(spec: RunSpec) -> list[str]:
    """The files and folders that a run reads, other than its plugins and its project."""
    paths = [spec.model_script, spec.history_file, spec.mcp_config, *spec.uploads, *spec.add_dirs]
    paths += [entry.source for entries in (spec.files, spec.folders, spec.mocks) for entry in entries]
    paths += [script.strip("'") for command in spec.setup for script in _SCRIPT.findall(command)]
    return list(filter(None, paths))


def visible_files(folder: str, hidden: Sequence[str], *, is_project: bool = False) -> Snapshot:
    """A plugin or a project without what is hidden from the agent. What git ignores in a project is left out too."""
    root, paths = Path(folder), set(map(Path, hidden))
    rules = IgnoreRules(root, root) if is_project else None
    return Snapshot(root, follow_links=not is_project, rules=rules, is_hidden=paths.__contains__)


def json_digest(data: object) -> str:
    return short_digest(msgspec.json.encode(data, enc_hook=str))


def _plugin_digest(plugin: str, hidden: Sequence[str]) -> str:
    return visible_files(plugin, hidden).identity


def _input_digest(path: str, hidden: Sequence[str]) -> str:
    """The digest of every file at the path: an input is given whole, even from inside a hidden suite."""
    return identity_of(path)


def _project_digest(project: Project, hidden: Sequence[str]) -> str:
    if project.ref:
        return json_digest(committed_files(Path(project.source), project.ref))
    return visible_files(project.source, hidden, is_project=True).identity
