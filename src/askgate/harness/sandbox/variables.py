"""The variables that a run gives to its set-up, its agent and its checks alike."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from askgate.harness.sandbox.relocation import Relocation, in_this_worktree, originals
from askgate.harness.sandbox.toolchains import editable_sources, toolchains, users_programs
from askgate.harness.sandbox.view import real
from askgate.harness.spec import RunSpec

_LINKED_PROGRAMS = "home/.programs"
_NAMES_A_FOLDER = r"\w*(?:HOME|ROOT|PREFIX|PATH|_DIR|_ENV|CACHE)"
_NAMES_A_VERSION = r"(?:\w+ENV|ASDF_\w+|MISE_\w+)_VERSION|RUSTUP_TOOLCHAIN|JAVA_HOME"
# They choose the model's endpoint, its login or the agent's own settings.
_AGENTS_PREFIXES = ("ANTHROPIC_", "CLAUDE_")
_AGENTS_NAMES = ("HOME", "CLAUDECODE", "CODEX_CONFIG", "CODEX_HOME", "OPENCODE_CONFIG_CONTENT")
# Git sets these for its hooks. A run that such a hook starts would otherwise work on the user's repository.
_REPOSITORY_NAMES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)


def belongs_to_the_agent(name: str) -> bool:
    return name.startswith(_AGENTS_PREFIXES) or name in _AGENTS_NAMES


def passed_variables(spec: RunSpec) -> dict[str, str]:
    return {name: os.environ[name] for name in spec.pass_env if name in os.environ}


def git_folder(private_dir: Path) -> Path:
    """Its `config` stands in for the user's, whose signing, hooks and aliases would tie a run to one machine."""
    return private_dir / "git"


def run_variables(spec: RunSpec, workspace: Path, private_dir: Path) -> dict[str, str]:
    """The run's own variables, and those of the user's that lead to a toolchain."""
    moved = Relocation(originals(spec, workspace)).in_text
    inherited = {name: moved(value) for name, value in _toolchain_variables(spec).items()}
    if (programs := private_dir / _LINKED_PROGRAMS).exists():
        inherited["PATH"] = f"{programs}{os.pathsep}{inherited['PATH']}"
    own = {name: moved(value) for name, value in spec.env.items()} | passed_variables(spec)
    if "PATH" in spec.env:  # No scenario could otherwise add to it and still run on another machine.
        own["PATH"] = re.sub(r"\$PATH\b|\$\{PATH\}", lambda _: inherited["PATH"], own["PATH"])
    # A run's folder may lie inside a repository, which git must not find.
    place = {"PWD": str(workspace), "GIT_CEILING_DIRECTORIES": str(workspace.parent)}
    return inherited | {"GIT_CONFIG_GLOBAL": str(git_folder(private_dir) / "config")} | own | place


def _toolchain_variables(spec: RunSpec) -> dict[str, str]:
    """PATH, and the variables that choose a toolchain's version or name its folders."""
    path = os.environ.get("PATH", os.defpath)
    parts, inputs = toolchains(path, Path.home()), [real(source) for source in originals(spec, Path())]
    folders = parts | {part.parent for part in parts} - {Path.home()}

    def is_in_input(place: Path) -> bool:
        return any(real(place).is_relative_to(source) for source in inputs)

    def is_for_a_toolchain(name: str, value: str) -> bool:
        if belongs_to_the_agent(name) or name.startswith(("XDG_", "GIT_", "ASKGATE_")):
            return False
        if re.fullmatch(_NAMES_A_FOLDER, name):
            places = [Path(entry) for entry in value.split(os.pathsep) if os.path.isabs(entry)]
            return any(place in folders or is_in_input(place) for place in places)
        return bool(re.fullmatch(_NAMES_A_VERSION, name))

    found = {name: value for name, value in os.environ.items() if is_for_a_toolchain(name, value)} | {"PATH": path}
    # An environment that lies elsewhere can have the project as an editable install. This outranks that.
    sources = editable_sources(part for part in parts if inputs and not is_in_input(part))
    if imported := [str(source) for source in map(partial(in_this_worktree, spec), sources) if is_in_input(source)]:
        found["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, [found.get("PYTHONPATH"), *imported])))
    return found


def link_programs(spec: RunSpec, workspace: Path, private_dir: Path) -> None:
    """Have each program on PATH that is a link into an input, as `npm link` makes, start the copy."""
    copies = originals(spec, workspace)
    for program in users_programs(os.environ.get("PATH", os.defpath)) if copies else ():
        for source, copy in copies.items():
            link, end = private_dir / _LINKED_PROGRAMS / program.name, in_this_worktree(spec, real(program))
            is_linked = end.is_relative_to(real(source)) and not real(program.parent).is_relative_to(real(source))
            if is_linked and not link.is_symlink() and (target := copy / end.relative_to(real(source))).exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)


def outside_any_repository(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _REPOSITORY_NAMES}
