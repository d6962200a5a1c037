"""OpenCode. It has plugins in place of hooks, so the payloads are those of plugins/opencode.ts."""

import os

from askgate.gates.question_tool import answer_text
from askgate.sensor.hosts.base import Host, Payload, Site
from askgate.support.json_lookup import list_at, text_at


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    own_files = ("opencode.json", "opencode.jsonc")
    programs = ("opencode",)
    user_folder = ".config/opencode"
    project_folder = ".opencode"
    resume_command = "opencode --session"
    session_variable = "OPENCODE_SESSION_ID"  # The plugin sets it.
    shell_variables = ("OPENCODE",)
    question_tool = "question"
    witnesses = follows_turns = True

    def wire(self, site: Site) -> None:
        site.plugin(site.folder / "plugins/clarify-gate.ts", "opencode.ts")
        # The plugin loads this. A new AGENTS.md would stop OpenCode from reading the user's CLAUDE.md.
        site.guide_file(site.folder / "askgate-guide.md")
        site.commands(site.folder / "commands", "askgate-{}.md")
        site.skills(site.folder / "skills")

    def pending(self, site: Site) -> list[str]:
        if _major_version() < 2:
            return []
        return [
            "OpenCode 2 does not load askgate's plugin, so it shows no warning and keeps no decision. "
            "For those, use OpenCode 1 (npm: opencode-ai). `askgate audit` reads both."
        ]

    def transcript(self, payload: Payload) -> object:
        return list_at(payload, "messages")

    def answers(self, payload: Payload) -> dict[str, str]:
        pairs = zip(list_at(payload, "tool_input", "questions"), list_at(payload, "answers"), strict=False)
        return {text_at(question, "question"): answer_text(answer) for question, answer in pairs}


def _major_version() -> int:
    """That of the `opencode` that is installed, or 0."""
    import re
    import subprocess
    import tempfile

    program = os.environ.get("ASKGATE_OPENCODE_BIN") or "opencode"
    with tempfile.TemporaryDirectory() as home:  # Even this makes folders there.
        try:
            env = {"HOME": home, "PATH": os.environ.get("PATH", "")}
            printed = subprocess.run([program, "--version"], env=env, capture_output=True, timeout=20, check=False)
        except (OSError, subprocess.TimeoutExpired):
            return 0
    return int(found[1]) if (found := re.search(rb"(\d+)\.\d+", printed.stdout)) else 0


HOST = OpenCode()
