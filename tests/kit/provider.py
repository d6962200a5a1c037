"""A provider that behaves less tidily than a model script: it thinks, streams in scraps and can break off."""

import json
import time
from contextlib import contextmanager
from typing import NamedTuple

from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.server import serve

_THINKING = {"type": "thinking", "thinking": "Let me see.", "signature": "made-up"}


class Turn(NamedTuple):
    """A call to `tool`, or else `text`. Its input's values may be functions of the request's text."""

    tool: str | None = None
    input: dict | None = None
    text: str = "Done, voilà."
    input_tokens: int = 100
    breaks_at: str | None = None  # The kind of event at whose last occurrence the stream breaks off.


class Provider:
    def __init__(self, turns):
        self.url = None
        self._turns = enumerate(turns)

    def respond(self, request):
        if not request.path.partition("?")[0].endswith("/v1/messages"):
            return anthropic.error_response(404, "not served")
        number, turn = next(self._turns)
        block = {"type": "text", "text": turn.text}
        if turn.tool:
            sent = request.body.decode()
            values = {name: value(sent) if callable(value) else value for name, value in (turn.input or {}).items()}
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": turn.tool, "input": values}
        response = anthropic.message_response(
            [_THINKING, block],
            "tool_use" if turn.tool else "end_turn",
            {"input_tokens": turn.input_tokens, "output_tokens": 5},
            json.loads(request.body)["model"],
            stream=True,
            message_id=f"msg_{number}",
        )
        return response._replace(chunks=_scraps(b"".join(response.chunks), turn.breaks_at))


def _scraps(stream, breaks_at):
    stream = stream.rpartition(f"event: {breaks_at}".encode())[0] if breaks_at else stream
    yield from (stream[start : start + 7] for start in range(0, len(stream), 7))
    if breaks_at:
        time.sleep(1)  # Long enough for the agent to have started the call.
        raise ConnectionResetError


@contextmanager
def provider(*turns):
    model = Provider(turns)
    with serve(model) as model.url:
        yield model
