"""Recording and replaying `count_tokens`."""

from collections.abc import Sequence
from contextlib import suppress

from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.recorded import TokenCount
from askgate.harness.endpoints.scripted import estimate_input_tokens
from askgate.harness.endpoints.server import Request, Response, json_response
from askgate.support.json_text import parse_json


def asks_for_a_count(request: Request) -> bool:
    return request.path.partition("?")[0].endswith("/count_tokens")


def read_count(request: Request, response: Response) -> tuple[TokenCount, Response]:
    """The count, and a copy of the response, since reading consumes the original."""
    body, tokens = b"".join(response.chunks), None
    with suppress(ValueError, LookupError, TypeError):
        tokens = int(parse_json(body.decode())["input_tokens"])
    return TokenCount(len(request.body), tokens), response._replace(chunks=[body])


def replay_count(request: Request, recorded: Sequence[TokenCount]) -> Response:
    """A request is known by its size, which paths in it can change a little. An older cassette has no counts."""
    size = len(request.body)
    nearest = min(recorded, key=lambda count: abs(count.request_bytes - size), default=None)
    if nearest is None:
        return json_response({"input_tokens": estimate_input_tokens(request)})
    if nearest.tokens is None:
        return anthropic.error_response(404, "the recorded provider did not count tokens")
    return json_response({"input_tokens": round(nearest.tokens * size / max(nearest.request_bytes, 1))})
