"""askgate's scenario keys beside an imported case: in `askgate.yaml`, or under the key `askgate`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from askgate.harness.cases.importers.location import SuiteLocation, entries
from askgate.harness.cases.loading import read_scenario
from askgate.harness.cases.scenario import MAY_END_ON_QUESTION, Case, Check, Scenario
from askgate.harness.options import absolute
from askgate.harness.spec import OPTIONS, RunSpec
from askgate.support.yaml_nodes import Node, read_yaml

FILE_NAMES = ("askgate.yaml", "askgate.yml")
_ENDING = MAY_END_ON_QUESTION.key
_DEFAULTS = asdict(RunSpec(name="", prompt=""))
_TRUSTED_FIELDS = ("setup", "agent_cmd", "mcp_config", "pass_env", "project_settings")
_WHOLE_PROJECTS = ("plugins", "project")  # Their virtual environments have links to the system's programs.
# They make a shell, a loader or an interpreter run other code, or send its traffic elsewhere.
_DANGEROUS_VARIABLES = re.compile(
    r"(LD_|DYLD_|BASH|GIT_|NODE_|BUN_|NPM_|PYTHON|PERL|RUBY|JAVA_|XDG_|SSL_|CLAUDE|ANTHROPIC|ASKGATE).*"
    r"|PATH|HOME|SHELL.*|ENV|IFS|PS4|ZDOTDIR|TMPDIR|.*_PROXY",
    re.IGNORECASE,
)


def keys_in(folders: Sequence[Path | None], location: SuiteLocation) -> list[Scenario]:
    """The keys of the files in these folders, in order."""
    files = [folder / name for folder in dict.fromkeys(folders) if folder for name in FILE_NAMES]
    return [read_keys(read_yaml(location.readable(file)), location) for file in files if os.path.lexists(file)]


def read_keys(node: Node, location: SuiteLocation) -> Scenario:
    """The keys as a scenario, whose name and prompt are only placeholders."""
    written, base = entries(node, "`askgate`"), Path(node.source).parent
    for key in written.keys() & {"name", "prompt"}:
        raise node.error(f"`{key}` belongs to the case itself", "Remove it here.", key=key)
    for file in (written[key] for key in ("session", "user") if key in written):  # Reading the scenario opens these.
        if isinstance(file.value, str):
            location.require(absolute(file.value, base), file)
    with_prompt = Node(written | {"prompt": Node("-", node.source, node.line)}, node.source, node.line)
    with_prompt.key_lines = node.key_lines
    scenario = read_scenario(with_prompt, Path(node.source))
    for option in OPTIONS:
        if not option.holds_paths:
            continue
        require = location.require if option.field in _WHOLE_PROJECTS else location.require_all
        for path in _paths_in(getattr(scenario.spec, option.field)):
            require(path, _node_at(node, option.key))
    if not location.trust.suite and (needing := next(_needing_trust(scenario), None)):
        place, what = needing
        hint = "Read it, and add --trust-suite if you trust it."
        raise _node_at(node, place).error(f"{what} in an imported suite needs --trust-suite", hint)
    return scenario


def with_own_keys(case: Case, layers: Sequence[Scenario]) -> Case:
    """The case with these keys. A later layer wins. Lists are added to, and its rules come first."""
    scenario = case.scenario.with_spec(file_mentions=False)  # Or `@path` would send any file to the model.
    ending, added = Check("", MAY_END_ON_QUESTION), list[Check]()
    for layer in layers:
        given = {name: value for name, value in asdict(layer.spec).items() if value != _DEFAULTS[name]}
        scenario = replace(
            scenario.overridden({name: given[name] for name in given.keys() - {"name", "prompt", "allow_stall"}}),
            on_unanswered=layer.on_unanswered or scenario.on_unanswered,
            intent=layer.intent or scenario.intent,
            runs=layer.runs or scenario.runs,
            tags=scenario.tags + layer.tags,
            notices=scenario.notices + layer.notices,
        )
        ending = next((check for check in layer.checks if check.assertion.key == _ENDING), ending)
        added += [check for check in layer.checks if check.assertion.key != _ENDING]
    checks = sorted([*scenario.checks, ending, *added], key=lambda check: not check.is_waiver)
    return replace(case, scenario=scenario).checking(checks)


def _needing_trust(scenario: Scenario) -> Iterator[tuple[str | None, str]]:
    spec = scenario.spec
    for option in OPTIONS:
        if option.field in _TRUSTED_FIELDS and getattr(spec, option.field):
            yield option.key, f"`{option.key}`"
    if spec.permission_mode not in ("default", "plan"):
        yield "session.permission_mode", f"the permission mode {spec.permission_mode}"
    for name in filter(_DANGEROUS_VARIABLES.fullmatch, spec.env):
        yield "session.env", f"the variable {name}"
    if any(rule.decide == "allow" for rule in spec.rules):
        yield "answers", "a rule that allows a tool"
    if any(assertion.key == "command" for assertion in scenario.assertions):
        yield "assert", "the assertion `command`"


def _paths_in(value: Any) -> list[str]:
    return [str(getattr(item, "source", item)) for item in (value if isinstance(value, list) else [value]) if item]


def _node_at(node: Node, dotted_key: str | None) -> Node:
    """A node on the line of that key, or of as much of it as is there."""
    line = node.line
    for key in (dotted_key or "").split("."):
        if isinstance(node.value, dict) and key in node.value:
            line, node = node.key_lines.get(key, line), node.value[key]
    return Node("", node.source, line)
