"""A case of `claude plugin eval`: a folder with `prompt.md`, `case.yaml` or both."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from askgate.errors import UsageError
from askgate.harness.agents.traits import BULKY_TOOLS
from askgate.harness.cases.importers.location import TIMEOUT_S, SuiteLocation, entries, nearest_plugin, start_of
from askgate.harness.cases.importers.own_keys import keys_in, read_keys, with_own_keys
from askgate.harness.cases.importers.plugin_graders import GraderReader, strict_value
from askgate.harness.cases.scenario import Case, Scenario
from askgate.harness.inputs import MockFolder
from askgate.harness.mocks.definitions import load_mocks
from askgate.harness.options import Text
from askgate.harness.plugins import Plugin, is_plugin
from askgate.harness.spec import RunSpec
from askgate.support.files import read_text
from askgate.support.front_matter import read_front_matter
from askgate.support.text import one_line
from askgate.support.yaml_nodes import Node, parse_json_nodes, parse_yaml
from askgate.support.yaml_types import refuse_unknown_keys

CASE_FILES = ("prompt.md", "case.yaml")
_TOP = {
    "schema_version": Annotated[str, Meta(pattern=r"^1(\.|$)")],
    "name": Text,
    "description": str,
    "expected_outcome": str,
    "tags": list[str],
    "plugins": list[Text],
    "runs": Annotated[int, Meta(ge=1, le=50)],
}
_EXECUTION = {
    "model": Text,
    "max_turns": Annotated[int, Meta(ge=1, le=200)],
    "timeout_seconds": Annotated[float, Meta(gt=0, le=3600)],
    "allowed_tools": list[str],
    "disallowed_tools": list[Text],
    "append_system_prompt": str,
    "env": dict[str, str],
    "artifact_publish": Any,
    "growthbook_overrides": Any,
}
_CONTEXT = {"scaffold_script": Text, "history_file": Text, "add_dirs": list[Text]}
_WITHOUT_EFFECT = ("allowed_tools", "artifact_publish", "growthbook_overrides")
_MAX_TURNS = 10
# Scaffold scripts expect a throw-away home, but a scenario's set-up gets the user's own.
_IN_A_NEW_HOME = 'HOME="$(mktemp -d "${TMPDIR:-/tmp}/scaffold-home.XXXXXX")" && export HOME'


def read_plugin_case(folder: Path, location: SuiteLocation) -> Case:
    return _CaseReader(folder, location).read()


class _CaseReader:
    def __init__(self, folder: Path, location: SuiteLocation) -> None:
        self._folder, self._location = folder, location
        self._values: dict[str, Any] = {"name": folder.name}
        self._nodes: dict[str, Node] = {}  # Where each value was written.
        self._notices: list[str] = []

    def read(self) -> Case:
        folder, location, values = self._folder, self._location, self._values
        files = [location.readable(folder / name) for name in CASE_FILES if os.path.lexists(folder / name)]
        from_yaml = self._read_yaml(files[-1]) if files[-1].name == "case.yaml" else {}
        if files[0].name == "prompt.md":
            self._read_prompt(files[0])
        start = start_of(files[0])
        if not values.get("prompt", "").strip():
            raise start.error("this case has no prompt", "Write it in prompt.md, or under `execution` in case.yaml.")
        plugins = self._plugins()
        spec = self._spec(plugins)
        only_plugin_mocks = bool(spec.mocks) and all(mock.of_plugin for mock in spec.mocks)
        graders = GraderReader(folder, location, only_plugin_mocks=only_plugin_mocks)
        scenario = Scenario(
            spec=spec,
            checks=graders.read(from_yaml.get("graders")),
            notices=self._notices + graders.notices,
            runs=values.get("runs"),
            tags=values.get("tags", []),
        )
        case = Case(scenario=scenario, origin=f"{files[0]}:1", subjects=spec.plugins)
        inline = [read_keys(from_yaml["askgate"], location)] if "askgate" in from_yaml else []
        case = with_own_keys(case, keys_in([location.eval_folder, folder], location) + inline)
        if not case.checks:
            raise start.error("this case has no grader", "Add one as graders/NAME.md, with `type` in its front matter.")
        return case

    def _read_yaml(self, file: Path) -> dict[str, Node]:
        """The entries of `case.yaml`. An unknown key is no error, as `claude plugin eval` ignores it."""
        text = read_text(file)
        try:  # A YAML parser refuses some valid JSON.
            root = parse_json_nodes(text, str(file))
        except UsageError:
            root = parse_yaml(text, str(file), last_key_wins=True)
        top = entries(root, "case.yaml")
        for key in ("schema_version", "name"):
            if key not in top:
                raise root.error(f"`{key}` is missing", 'case.yaml starts with `schema_version: "1.1"` and `name`.')
        self._take(root, _TOP, elsewhere=("execution", "context", "graders", "askgate"))
        for key, kinds in (("execution", _EXECUTION | {"prompt": str}), ("context", _CONTEXT)):
            if key in top:
                self._take(top[key], kinds)
        return top

    def _read_prompt(self, file: Path) -> None:
        front, body = read_front_matter(file)
        if front:
            refuse_unknown_keys(front, _TOP | _EXECUTION)
            self._take(front, _TOP | _EXECUTION)
        if body:
            self._values["prompt"] = body

    def _take(self, node: Node, kinds: dict[str, Any], elsewhere: Sequence[str] = ()) -> None:
        for key, child in entries(node, "this").items():
            if key in kinds:
                self._values[key], self._nodes[key] = strict_value(node, key, kinds[key]), child
            offers_a_tool = key == "allowed_tools" and any(tool in BULKY_TOOLS for tool in self._values.get(key, ()))
            if (key in _WITHOUT_EFFECT and not offers_a_tool) or key not in (*kinds, *elsewhere):
                self._notices.append(f"the key `{one_line(key, 60)}` is ignored")

    def _spec(self, plugins: list[Path]) -> RunSpec:
        values = self._values
        for name in values.get("env", {}):
            if not re.fullmatch("EVAL_[A-Z0-9_]*", name):
                raise self._nodes["env"].error(f"the variable {name} does not start with EVAL_", "Rename it.", key=name)
        unlisted = [tool for tool in BULKY_TOOLS if tool not in values.get("allowed_tools", [])]
        return RunSpec(
            name=values["name"],
            prompt=values["prompt"].strip(),
            model=values.get("model"),
            max_turns=values.get("max_turns", _MAX_TURNS),
            timeout_ms=max(1, round(values.get("timeout_seconds", TIMEOUT_S) * 1000)),
            env=values.get("env", {}),
            disallowed_tools=[*values.get("disallowed_tools", []), *unlisted],
            append_system_prompt=values.get("append_system_prompt") or None,
            plugins=list(map(str, plugins)),
            plugin_servers=False,
            project_guides="scaffold_script" not in values,
            mocks=self._mocks(plugins),
            setup=self._scaffold(),
            add_dirs=[self._inside_case("add_dirs", path) for path in values.get("add_dirs", [])],
            history_file=values.get("history_file") and self._inside_case("history_file", values["history_file"]),
        )

    def _plugins(self) -> list[Path]:
        if "plugins" not in self._values:
            nearest = nearest_plugin(self._folder.parent, self._location.repository)
            return [nearest] if nearest else []
        plugins = [Path(os.path.normpath(self._folder / path)) for path in self._values["plugins"]]
        for plugin in plugins:
            self._location.require(plugin, self._nodes["plugins"])
            if not is_plugin(plugin):
                raise self._nodes["plugins"].error(f"there is no plugin or skill at {plugin}", "Check the path.")
        return plugins

    def _scaffold(self) -> list[str]:
        if not (script := self._values.get("scaffold_script")):
            return []
        if not self._location.trust.scaffold:
            self._notices.append("without --scaffold, its scaffold script is not run and the workspace is empty")
            return []
        unset = [f"-u{name}" for name in self._values.get("env", {})]
        command = shlex.join(["env", *unset, "TERM=dumb", "bash", self._inside_case("scaffold_script", script)])
        return [f"{_IN_A_NEW_HOME} && {command}"]

    def _inside_case(self, key: str, written: str) -> str:
        path, node = os.path.normpath(self._folder / written), self._nodes[key]
        self._location.require(path, node)
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self._folder)):
            raise node.error(f"`{key}`: {written} is outside the case's folder", "Move it there.")
        self._location.require_all(path, node)
        if not (os.path.isdir if key == "add_dirs" else os.path.isfile)(path):
            raise node.error(f"`{key}`: {path} does not exist", "Paths start from the case's folder.")
        return path

    def _mocks(self, plugins: list[Path]) -> list[MockFolder]:
        homes = [place / "mocks" for place in dict.fromkeys((self._location.eval_folder, self._folder)) if place]
        for home in homes:
            self._location.require_all(home, start_of(home))
        folders = [folder for home in homes for folder in sorted(home.glob("[!.]*")) if folder.is_dir()]
        owners = (
            {server: plugin.name for plugin in map(Plugin, plugins) for server in plugin.servers} if folders else {}
        )
        mocks = [
            MockFolder(
                str(folder), f"plugin:{owners[folder.name]}:{folder.name}" if folder.name in owners else folder.name
            )
            for folder in folders
        ]
        served = {mock.server for mock in load_mocks(mocks)}
        return [mock for mock in mocks if mock.server in served]
