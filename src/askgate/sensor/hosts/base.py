"""The description of a host, which each host's module fills in. The defaults are Claude Code's, which most copied."""

from __future__ import annotations

import os

from askgate.support.json_lookup import list_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from askgate.sensor.hosts.site import Site

    Payload = dict[str, Any]
    Channel = Literal["system message", "stdout", "desktop"]


class Host:
    name: str
    title: str
    programs: tuple[str, ...] = ()  # One of these on PATH shows that the host is installed.
    user_folder: str  # Relative to the home folder.
    user_folder_variable = ""  # If set in the environment, it replaces the whole of `user_folder`.
    home_variable = ""  # If set in the environment, it replaces only the home folder.
    project_folder: str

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

    def answers(self, payload: Payload) -> dict[str, str]:
        """What a person answered, by question text. Nothing that the host made up in their absence."""
        return {}

    def transcript(self, payload: Payload) -> object:
        """What `transcripts.turn.read_turn` takes for this host."""
        return text_at(payload, "transcript_path")

    def last_message(self, payload: Payload) -> str:
        return text_at(payload, "last_assistant_message")

    def prompt(self, payload: Payload) -> str:
        return text_at(payload, "prompt")

    def answers_in_prompt(self, prompt: str) -> dict[str, str]:
        """The answers to `async_question_tool`, by question text, if the prompt carries any."""
        return {}
