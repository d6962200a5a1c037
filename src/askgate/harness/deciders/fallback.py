"""The fallback decider, which gets what rules and policy leave: the choice of one, and the small ones."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from askgate.errors import UnansweredError, UsageError
from askgate.gates.describe import describe_gate
from askgate.gates.labels import InvalidReply
from askgate.gates.replies import validate
from askgate.gates.types import DialogGate, ElicitGate, Gate, Json, PermissionGate, QuestionGate
from askgate.harness.deciders.protocol import DENIAL, Ask, Decision, GateDecider, NobodyToAsk, Unattended
from askgate.harness.spec import RunSpec
from askgate.harness.user import User
from askgate.llm.model import check_url, model_for
from askgate.support.json_text import json_line
from askgate.support.text import tell


class FallbackChoice(NamedTuple):
    """The flags that pick it, by their own names."""

    decider_dir: Path | None = None
    decider_cmd: str | None = None
    decider_llm: bool = False
    intent: str | None = None
    decider_model: str | None = None
    decider_url: str | None = None
    on_unanswered: str | None = None

    @property
    def uses_model(self) -> bool:
        """Whether a model answers. Beside another channel, --decider-url is only for the reader."""
        has_other = any(flag is not None for flag in (self.decider_dir, self.decider_cmd, self.on_unanswered))
        return self.decider_llm or (self.decider_url is not None and not has_other)

    @property
    def channels(self) -> list[str]:
        """The channels that were asked for, as flags."""
        given = {
            "--decider-dir": self.decider_dir is not None,
            "--decider-cmd": self.decider_cmd is not None,
            "--decider-llm": self.uses_model,
        }
        return [flag for flag, is_given in given.items() if is_given]

    def with_models(self, spec: RunSpec) -> RunSpec:
        """The spec with --decider-model and --decider-url as the model of its reader and its simulated user."""
        user = spec.user and replace(spec.user, model=self.decider_model, url=self.decider_url)
        return spec.overridden({"user": user, "reader_model": self.decider_model, "reader_url": self.decider_url})

    def check(self, *, has_user: bool = False) -> None:
        check_url("--decider-url", self.decider_url)
        if has_user:
            self._replace(decider_model=None, decider_url=None).check()
            return
        if self.on_unanswered == "llm":
            raise UsageError(
                "`llm` is not a value of --on-unanswered",
                "Use --decider-llm, or for `run` the scenario key `on_unanswered: llm`.",
            )
        if self.on_unanswered not in (None, "fail", "prompt", "first"):
            raise UsageError(f"--on-unanswered cannot be {self.on_unanswered!r}", "Use fail, prompt or first.")
        given = self.channels + ["--on-unanswered"] * (self.on_unanswered is not None)
        if len(given) > 1:
            raise UsageError(
                f"{' and '.join(given)} both say who answers the gates that no rule covers",
                f"Keep one of them, such as {given[0]}. Rules (--answer) go with any.",
            )
        if self.intent and not self.uses_model:
            raise UsageError("--intent is for a model decider", "Add --decider-llm.")
        if self.on_unanswered == "prompt" and not at_a_terminal():
            raise UsageError(
                "--on-unanswered prompt needs a terminal", "Use --decider-dir DIR to answer from elsewhere."
            )

    def or_prompt(self) -> "FallbackChoice":
        """This choice; or where nothing was chosen, the person at the terminal, if there is one."""
        undecided = not self.channels and self.on_unanswered is None
        attended = at_a_terminal() and os.environ.get("CI", "").lower() in ("", "0", "false")
        return self._replace(on_unanswered="prompt") if undecided and attended else self


def with_user(user: User | None, fallback: GateDecider) -> GateDecider:
    if user is None:
        return fallback
    from askgate.harness.deciders.simulated_user import SimulatedUser

    return SimulatedUser(user, fallback)


def at_a_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


@contextmanager
def open_fallback(choice: FallbackChoice) -> Iterator[GateDecider]:
    """The chosen decider, which can serve several runs in turn."""
    if choice.decider_dir is not None:
        from askgate.harness.deciders.directory.decider import DirectoryDecider

        with closing(DirectoryDecider(choice.decider_dir)) as directory:
            yield directory
    elif choice.decider_cmd is not None:
        from askgate.harness.deciders.helper import HelperDecider

        with closing(HelperDecider(choice.decider_cmd)) as helper:
            yield helper
    elif choice.uses_model:
        from askgate.harness.deciders.model import ModelDecider

        yield ModelDecider(model_for("decider", choice.decider_model, choice.decider_url), choice.intent)
    elif choice.on_unanswered == "prompt":
        yield PromptDecider()
    else:
        yield First() if choice.on_unanswered == "first" else Fail()


class FunctionDecider(NamedTuple):
    function: Callable[[Json], Json]

    def decide(self, ask: Ask) -> Decision:
        reply = self.function(deepcopy(dict(ask.request)))  # An edit of the request must not change the call.
        ask.pause(0)  # The gate may have gone while the function ran.
        if isinstance(reply, dict):
            reply = {"id": ask.gate.id} | reply  # It needs no id, since it can only be for this gate.
        try:
            return Decision(validate(ask.gate, reply), "external")
        except InvalidReply as error:
            raise UnansweredError(f"the decider's reply is invalid: {error.message}", error.hint) from None


class PromptDecider:
    def __init__(self) -> None:
        self._context_shown = ""

    def decide(self, ask: Ask) -> Decision:
        # Imported here, so that a run whose rules cover every gate never pays for the terminal library.
        from askgate.harness.deciders.picker.replies import ask_person
        from askgate.harness.deciders.picker.screen import open_screen

        news, self._context_shown = ask.context.removeprefix(self._context_shown), ask.context
        with open_screen(check=lambda: ask.pause(0)) as screen:
            reply = ask_person(screen, ask.gate, news)
        ask.pause(0)  # Do not take an answer for a gate that has just gone.
        return Decision(validate(ask.gate, reply), "human")


class Fail:
    def decide(self, ask: Ask) -> Decision:
        if isinstance(ask.gate, PermissionGate):
            return DENIAL
        if isinstance(ask.gate, QuestionGate) and ask.gate.prose:
            raise NobodyToAsk
        raise Unattended(f"no rule answers: {describe_gate(ask.gate)}", _how_to_answer(ask.gate))


class First:
    def decide(self, ask: Ask) -> Decision:
        gate = ask.gate
        match gate:
            case QuestionGate() if all(question.options for question in gate.questions):
                tell(f"warning: taking option 1, which nobody chose, for: {describe_gate(gate)}")
                answers = {question.text: 1 for question in gate.questions}
                return Decision(validate(gate, {"id": gate.id, "answers": answers}), "first")
            case DialogGate():
                return Decision(validate(gate, {"id": gate.id, "behavior": "cancelled"}), "first", unasked=True)
            case ElicitGate():
                return Decision(validate(gate, {"id": gate.id, "action": "decline"}), "first", unasked=True)
        return Fail().decide(ask)


def _how_to_answer(gate: Gate) -> str:
    live = "or answer live with --decider-dir DIR."
    if isinstance(gate, QuestionGate):
        question = gate.questions[0]
        flag = shlex.quote(question.text.replace("=", "\\=") + "=CHOICE")
        offered = f"The options are {', '.join(map(repr, question.labels))}. " if question.options else ""
        return f"{offered}Add --answer {flag} (a `when_question` rule in a scenario), {live}"
    if isinstance(gate, ElicitGate):
        return f"Add the rule {{when_elicit: {json_line(gate.server)}, action: accept, content: {{...}}}}, {live}"
    return f"Add a rule with `when_dialog` and `behavior`, {live}"
