"""A Python function as the fallback decider."""

from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

from askgate.errors import UnansweredError
from askgate.gates.labels import InvalidReply
from askgate.gates.replies import validate
from askgate.gates.types import Json
from askgate.harness.deciders.protocol import Ask, Decision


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
