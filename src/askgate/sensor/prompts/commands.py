"""The commands and the skill that askgate installs. Their text is in `assets/`."""

from pathlib import Path
from typing import NamedTuple

from askgate.sensor.prompts.guide import callout

_ASSETS = Path(__file__).with_name("assets")
_SCOPES = {"change": "--change CHANGE", "session": "--session current"}


class Prompt(NamedTuple):
    name: str
    scope: str
    description: str

    def body(self, askgate: str, *, witnessed: bool) -> str:
        """The prompt's text, with `askgate` as the command. Answers that are `witnessed` need no call."""
        text = (_ASSETS / f"{self.name}.md").read_text("utf-8")
        for name, part in {"change": "change", "record": "record_witnessed" if witnessed else "record"}.items():
            text = text.replace(f"{{{name}}}\n", (_ASSETS / f"_{part}.md").read_text("utf-8"))
        for name, value in {"scope": _SCOPES[self.scope], "name": self.name, "askgate": askgate}.items():
            text = text.replace(f"{{{name}}}", value)
        return text.replace("{guide}\n", callout())


COMMANDS = (
    Prompt("clarify", "change", "Find what a change leaves undecided, ask, and write the answers into it"),
    Prompt("brainstorm", "session", "Turn a rough idea into one chosen direction"),
    Prompt("analyze", "change", "Check a change's proposal, spec and tasks against each other"),
    Prompt("refine", "change", "Revise a change after feedback or a discovery"),
    Prompt("drift", "change", "Compare the code with a change's spec and settle each difference"),
    Prompt("constitution", "session", "Write down the principles that every change must keep"),
    Prompt("brand", "session", "Write down how the product looks and sounds"),
    Prompt("infra", "session", "Write down where and how the project runs"),
    Prompt("orchestrator", "change", "Carry out a change through sub-agents, which hand their questions up"),
)
SKILLS = (
    Prompt(
        "sdd-propose",
        "change",
        "Draft a proposal, a spec and tasks before any code is written. "
        "Use it when the user asks to propose, specify or plan a change.",
    ),
)
