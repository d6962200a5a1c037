"""What a trial depends on, as digests."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from askgate.harness.cases.scenario import Case, skill_files_of
from askgate.harness.ignoring import IgnoreRules
from askgate.harness.inputs import Project
from askgate.harness.runs.git import committed_files
from askgate.harness.snapshots import Snapshot, identity_of, portable_digest, short_digest, stored_name
from askgate.harness.spec import RunSpec
from askgate.harness.suites.own_files import OwnFiles, copied_paths

T = TypeVar("T")

_SCRIPT = re.compile(r"\bbash ('/[^']+'|/\S+)$")  # As a scaffold script is started.


def trial_digest(case: Case, known: dict[str, str]) -> str:
    """The digest of all that a run of the case depends on. `known` keeps those of files between calls."""
    scenario, spec = case.scenario, case.scenario.spec

    def once(identify: Callable[[T, Sequence[str]], str], source: T) -> str:
        if (key := repr((identify, source, spec.hidden))) not in known:
            known[key] = identify(source, spec.hidden)
        return known[key]

    digests = [case.plugin_digests.get(plugin) or once(_plugin_digest, plugin) for plugin in spec.plugins]
    digests += [once(_input_digest, path) for path in given_paths(case)]
    digests += [once(_project_digest, spec.project)] if spec.project else []
    options = replace(spec, hidden=[], plugins=[])
    if not spec.mocks:  # The judge's model plays them.
        options = replace(options, judge_model=None, judge_url=None)
    return json_digest([options, scenario.on_unanswered, scenario.intent, scenario.checks, digests])


def judge_digest(case: Case) -> str:
    """The digest of all else that a trial's verdicts depend on: who judges, and by which text of the skill."""
    scenario, spec = case.scenario, case.scenario.spec
    judged = {check.assertion.key for check in scenario.checks if check.assertion.kind.spends_tokens}
    texts = list(map(portable_digest, scenario.judges_skill_files)) if "expectation" in judged else []
    return json_digest([spec.judge_model, spec.judge_url, texts] if judged else None)


def case_digest(case: Case) -> str:
    """The digest of what a case asks, gives and checks. Saved results hold it, so it has no name, path or option."""
    spec, hidden, own = case.scenario.spec, set(map(Path, case.scenario.spec.hidden)), OwnFiles(case)
    given = [path for path in copied_paths(spec) if not own.place_of(path)]
    hidden.update(own.entries if given else ())
    checks = [[check.assertion.as_data(), check.weight] for check in case.checks]
    text = msgspec.json.encode([spec.prompt, spec.follow_ups, checks], enc_hook=str).decode()
    files = [Snapshot(Path(path), follow_links=False, is_hidden=hidden.__contains__) for path in given]
    contents = [[(stored_name(name), snapshot.digest(name)) for name in snapshot.names] for snapshot in files]
    return json_digest([text.replace(os.path.dirname(case.origin), ""), contents])


def eval_digest(cases: Sequence[Case], flags: object) -> str:
    """The digest that the shards of one eval share on any machine: of its skills' text, its size and these flags."""
    files = skill_files_of(sorted({plugin for case in cases for plugin in case.subjects}))
    return json_digest([sorted(portable_digest(file) or "" for file in files), len(cases), flags])


def given_paths(case: Case) -> list[str]:
    """Those of its `input_paths` that are no files of the skill under test."""
    own, spec = OwnFiles(case), case.scenario.spec
    placed = {*copied_paths(spec), *spec.add_dirs}
    return [path for path in input_paths(spec) if not (path in placed and own.place_of(path))]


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
