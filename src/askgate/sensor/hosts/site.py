"""What a host's module can ask of the installer. Only type checkers import this."""

from pathlib import Path
from typing import Any, Protocol


class Site(Protocol):
    """One host at one level: the user's, or a project's."""

    is_project: bool
    root: Path  # The project, or the home folder.
    folder: Path  # The host's own folder at this level.
    instructions_folder: Path  # Where a file such as AGENTS.md goes: the project's root, or the user's host folder.
    user_folder: Path
    cwd: Path

    def turn_end_command(self, flags: str = "") -> str:
        """The shell command for the end of a turn."""

    def witness_command(self, when: str, flags: str = "") -> str:
        """The shell command for `before` or `after` the question tool."""

    def hook_groups(self, path: Path, end_of_turn: str, before: str, after: str, flags: str = "") -> None:
        """The end-of-turn and question-tool hooks under these events, nested as in Claude Code's settings."""

    def context_hooks(self, path: Path, flags: str = "", **events: str) -> None:
        """The hooks for a conversation's `start`, each `prompt` and its `close`, under the events given."""

    def json_hook(self, path: Path, keys: tuple[str, ...], item: object, version: object = None) -> None:
        """`item` in the list under `keys`. A file without a `version` gets the given one."""

    def toml_hook(self, path: Path, **table: str) -> None:
        """A `[[hooks]]` table."""

    def pre_commit_hook(self, path: Path) -> None: ...

    def plugin(self, path: Path, template: str) -> None:
        """A file from `plugins/`, with its placeholders filled."""

    def permission(self, path: Path, keys: tuple[str, ...], rule: str) -> None:
        """Under `--allow-clarify`: `rule` for each of the agent's `clarify` commands, which replaces `{}`."""

    def guide_in(self, path: Path) -> None:
        """The guide, as a block in a file that is the user's."""

    def guide_file(self, path: Path, front_matter: str = "") -> None:
        """The guide, in a file of its own."""

    def commands(self, folder: Path, pattern: str) -> None:
        """The commands, as Markdown or TOML files named by `pattern`."""

    def skills(self, folder: Path, *, with_commands: bool = False) -> None: ...

    def has_json_extensions(self, path: Path) -> bool:
        """Whether the file is JSON only to a reader that takes comments and trailing commas."""

    def read(self, path: Path) -> dict[str, Any]:
        """A JSON, TOML or YAML file of the host's; empty if it cannot be read."""
