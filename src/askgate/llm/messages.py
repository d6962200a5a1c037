"""What one call to a model takes and gives, whichever way the model is reached."""

import json
import os
import re
from binascii import b2a_base64
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from askgate.errors import ModelError, ModelUnavailable
from askgate.gates.labels import InvalidReply
from askgate.gates.types import Json
from askgate.llm.spending import Usage
from askgate.support.json_text import parse_json
from askgate.support.text import one_line

SCHEMA_TOOL = "StructuredOutput"  # Claude Code has the model reply by schema in a call to this.
_TRANSIENT_STATUSES = (408, 409, 429)
_LASTING_STATUSES = (401, 402, 403, 404)
# Providers give these with the status of a bad request or of a passing rate limit.
_LASTING = re.compile(
    r"insufficient.(quota|credit|balance|funds)|credit balance|out of (credit|extra usage)|billing.(error|hard)"
    r"|(?<!not your )(usage|spend|spending|weekly|monthly) limit|hit your (\w+ )?limit|not logged in|invalid api key"
    r"|model.not.found|(unknown|invalid|no such|not a valid|selected) model|model identifier is invalid",
    re.IGNORECASE,
)
# Some chat templates open the tag in the prompt, so that the reply holds only its end.
_THINKING = re.compile(
    r"\A\s*<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)|\A.*?^</think>|\A.*?</think>[ \t]*$", re.S | re.M
)


class Image(NamedTuple):
    media_type: str  # Such as image/png.
    data: bytes

    @property
    def base64(self) -> str:
        return b2a_base64(self.data, newline=False).decode()


class Prompt(NamedTuple):
    system: str
    text: str
    images: Sequence[Image] = ()
    schema: Json | None = None  # Of the reply. Not every endpoint enforces it, so the words and the reader do too.
    max_tokens: int | None = None  # Not sent through Claude Code, which resumes a cut reply and so spends more.
    may_share_process: bool = False  # For an instruction that many calls have. No call sees another.


class Completion(NamedTuple):
    text: str  # Without the model's thinking. A reply by schema is its JSON.
    usage: Usage | None = None  # This and the cost are None where the provider does not tell.
    cost_usd: float | None = None
    cut_short: bool = False


class TransientError(ModelError):
    """A failure that another try may not meet."""

    status: int | None = None  # None if the provider gave no answer.
    retry_after_s: float = 0.0


def agents_setting(name: str, default: int) -> int:
    """The number in one of Claude Code's variables, which hold for askgate's own calls too."""
    return int(value) if (value := os.environ.get(name, "")).isdecimal() else default


def timeout_s() -> float:
    return agents_setting("API_TIMEOUT_MS", 180_000) / 1000


def object_schema(**properties: Json) -> Json:
    """The schema of an object with exactly these keys, which is the only kind that OpenAI enforces."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def json_object_in(reply: str) -> Json:
    """The one JSON object in a model's reply, whatever prose or fences surround it. Raises `InvalidReply`."""
    start = reply.find("{")
    with suppress(ValueError, RecursionError):
        _, end = json.JSONDecoder().raw_decode(reply, max(start, 0))
        if isinstance(data := parse_json(reply[start:end], unique_keys=True), dict) and "{" not in reply[end:]:
            return data
    raise InvalidReply(f"the reply is not one JSON object: {one_line(reply)!r}")


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text, count=1).strip()


def is_transient(status: int | None) -> bool:
    return status is None or status >= 500 or status in _TRANSIENT_STATUSES


def is_lasting(status: int | None, detail: str) -> bool:
    """Whether a provider's refusal is of the login, the account or the model's name, and so not of one request."""
    return status in _LASTING_STATUSES or bool(_LASTING.search(detail))


def call_failed(status: int | None, detail: str, retry_after_s: float = 0.0) -> ModelError:
    message, hint = f"the model call failed: {one_line(detail, 300)}", "Check the model's name, address and login."
    if is_lasting(status, detail):
        return ModelUnavailable(message, "Check the model's name and address, and your login, credit and limits.")
    if not is_transient(status):
        return ModelError(message, hint)
    error = TransientError(message, hint)
    error.status, error.retry_after_s = status, retry_after_s
    return error
