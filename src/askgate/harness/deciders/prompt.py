"""A person at the run's terminal as the fallback decider: `--on-unanswered prompt`."""

from askgate.gates.replies import validate
from askgate.harness.deciders.protocol import Ask, Decision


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
