"""The description of a host, which each host's module fills in. The defaults are Claude Code's, which most copied."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal, Protocol

from askgate.support.json_lookup import list_at, text_at

if TYPE_CHECKING:
    from pathlib import Path  # It takes longer to import than a hook's own work.

Payload = dict[str, Any]
Channel = Literal["system message", "stdout", "desktop"]


class Site(Protocol):
    """What a host's module can ask of the installer, at one level: the user's, or a project's."""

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


class Host:
    name: str
    title: str
    programs: tuple[str, ...] = ()  # One of these on PATH shows that the host is installed.
    user_folder: str  # Relative to the home folder.
    user_folder_variable = ""  # If set in the environment, it replaces the whole of `user_folder`.
    home_variable = ""  # If set in the environment, it replaces only the home folder.
    project_folder: str
    own_files: tuple[str, ...] = ()  # What only its users have in a project, besides `project_folder`.
    resume_command = ""  # Followed by a conversation's id.

    session_variable = ""  # Names the session in the agent's shell.
    shell_variables: tuple[str, ...] = ()  # Set in the agent's shell, and not in a person's.

    question_tool = ""
    async_question_tool = ""  # A tool that does not wait: its answer comes with a later prompt.
    witnesses = False  # Whether hooks are shown the answers.
    follows_turns = False  # Whether hooks see its transcript and its prompts, and can add context.
    names_hooks = False  # Whether it shows a hook by its `name`, and without one by its whole command.
    sends_payload = True
    channel: Channel = "system message"  # How a warning reaches the user.

    @property
    def question_tools(self) -> list[str]:
        return [tool for tool in (self.question_tool, self.async_question_tool) if tool]

    @property
    def project_signs(self) -> tuple[str, ...]:
        """The paths which show that a project is used with this host. Many hosts read `.agents`."""
        return tuple(path for path in (self.project_folder, *self.own_files) if path not in ("", ".agents"))

    def wire(self, site: Site) -> None:
        """Tell `site` what belongs in which file."""
        raise NotImplementedError

    def pending(self, site: Site) -> list[str]:
        """What the user must still do before the hooks work. The installer grants no trust itself."""
        return []

    def advice(self, site: Site) -> list[str]:
        """Optional steps that the user should know of."""
        return []

    def agent_shell_variable(self) -> str | None:
        """The environment variable which shows that this process runs in its agent's shell, if one does."""
        return next(filter(os.environ.get, (*self.shell_variables, self.session_variable)), None)

    def sender(self, payload: Payload) -> str:
        """The host that is really running this hook. Some also run the hooks of Claude Code."""
        return self.name

    def session_id(self, payload: Payload) -> str:
        return text_at(payload, "session_id")

    def folders(self, payload: Payload) -> list[str]:
        """Where the agent works, likeliest first."""
        return [text_at(payload, "cwd")]

    def call_id(self, payload: Payload) -> str:
        return text_at(payload, "tool_use_id")

    def questions(self, payload: Payload) -> list[str]:
        texts = (text_at(question, "question") for question in list_at(payload, "tool_input", "questions"))
        return list(dict.fromkeys(text for text in texts if text.strip()))

    def offers(self, payload: Payload, answer: str) -> bool:
        """Whether the answer is the label of an option in the call."""
        asked = list_at(payload, "tool_input", "questions")
        return any(
            answer in (option, text_at(option, "label")) for each in asked for option in list_at(each, "options")
        )

    def answers(self, payload: Payload) -> dict[str, str]:
        """What a person answered, by question text. Nothing that the host made up in their absence."""
        return {}

    def transcript(self, payload: Payload) -> object:
        """What `read_turn` takes for this host."""
        return text_at(payload, "transcript_path")

    def last_message(self, payload: Payload) -> str:
        return text_at(payload, "last_assistant_message")

    def prompt(self, payload: Payload) -> str:
        return text_at(payload, "prompt")

    def answers_in_prompt(self, prompt: str) -> dict[str, str]:
        """The answers to `async_question_tool`, by question text, if the prompt carries any."""
        return {}
