"""What one call to a model takes and gives, whichever way the model is reached."""

import re
from base64 import b64encode
from collections.abc import Sequence
from typing import NamedTuple

from askgate.errors import RunError
from askgate.llm.spending import Usage
from askgate.support.text import one_line

TIMEOUT_S = 180
_TRANSIENT_STATUSES = (408, 409, 429)
# Some chat templates open the tag in the prompt, so that the reply holds only its end.
_THINKING = re.compile(
    r"\A\s*<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)|\A.*?^</think>|\A.*?</think>[ \t]*$", re.S | re.M
)


class Image(NamedTuple):
    media_type: str  # Such as image/png.
    data: bytes

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()


class Prompt(NamedTuple):
    system: str
    text: str
    images: Sequence[Image] = ()
    max_tokens: int | None = None  # Not sent through Claude Code, which resumes a cut reply and so spends more.
    may_share_process: bool = False  # For an instruction that many calls have. No call sees another.


class Completion(NamedTuple):
    text: str  # Without the model's thinking.
    usage: Usage | None = None  # This and the cost are None where the provider does not tell.
    cost_usd: float | None = None
    cut_short: bool = False


class TransientError(RunError):
    """A failure that another try may not meet."""

    retry_after_s: float = 0.0


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text, count=1).strip()


def is_transient(status: int | None) -> bool:
    return status is None or status >= 500 or status in _TRANSIENT_STATUSES


def call_failed(status: int | None, detail: str, retry_after_s: float = 0.0) -> RunError:
    message, hint = f"the model call failed: {one_line(detail, 300)}", "Check the model's name, address and login."
    if not is_transient(status):
        return RunError(message, hint)
    error = TransientError(message, hint)
    error.retry_after_s = retry_after_s
    return error
