"""Codex."""

from askgate.gates.question_tool import answer_text, as_codex_quotes, async_answers
from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import at, list_at, text_at

_ASKS_IN_ANY_MODE = "default_mode_request_user_input"


class Codex(Host):
    name = "codex"
    title = "Codex"
    programs = ("codex",)
    user_folder = project_folder = ".codex"
    user_folder_variable = "CODEX_HOME"
    resume_command = "codex resume"
    session_variable = "CODEX_THREAD_ID"
    shell_variables = ("CODEX_SANDBOX",)
    question_tool = "request_user_input"
    async_question_tool = "request_user_input_async"
    witnesses = follows_turns = True

    def wire(self, site: Site) -> None:
        site.hook_groups(site.folder / "hooks.json", "Stop", "PreToolUse", "PostToolUse")
        site.context_hooks(site.folder / "hooks.json", start="SessionStart", prompt="UserPromptSubmit")
        site.guide_in(site.instructions_folder / "AGENTS.md")
        site.skills(site.folder / "skills", with_commands=True)

    def pending(self, site: Site) -> list[str]:
        path = site.folder / "hooks.json"
        config = site.read(site.user_folder / "config.toml")
        for number, group in enumerate(list_at(site.read(path), "hooks", "Stop")):
            if "clarify-gate" in str(group) and at(config, "hooks", "state", f"{path}:stop:{number}:0"):
                return []
        return ["Start Codex and trust askgate's hooks when it asks. Until then it skips them."]

    def advice(self, site: Site) -> list[str]:
        configs = (site.read(folder / "config.toml") for folder in (site.user_folder, site.folder))
        if any(at(config, "features", _ASKS_IN_ANY_MODE) is True for config in configs):
            return []
        config = site.user_folder / "config.toml"
        return [f"To let Codex ask outside plan mode, set `{_ASKS_IN_ANY_MODE} = true` under `[features]` in {config}."]

    def questions(self, payload: Payload) -> list[str]:
        if texts := super().questions(payload):
            return texts
        # The asynchronous tool calls them titles.
        titles = (text_at(question, "title") for question in list_at(payload, "tool_input", "questions"))
        return list(dict.fromkeys(as_codex_quotes(title) for title in titles if title.strip()))

    def prompt(self, payload: Payload) -> str:
        from askgate.transcripts.reader import typed_words

        return typed_words(super().prompt(payload))

    def answers_in_prompt(self, prompt: str) -> dict[str, str]:
        given = {str(question): answer_text(answer) for question, answer in async_answers(prompt).items()}
        return {question: answer for question, answer in given.items() if question.strip() and answer}

    def answers(self, payload: Payload) -> dict[str, str]:
        given = at(payload, "tool_response", "answers")
        return {
            text_at(question, "question"): answer_text(at(given, text_at(question, "id"), "answers"))
            for question in list_at(payload, "tool_input", "questions")
        }


HOST = Codex()
