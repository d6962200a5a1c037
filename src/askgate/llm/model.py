"""Asking a model, through the user's Claude login or an OpenAI-compatible endpoint, until its reply can be used."""

import json
import time
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from askgate.errors import RunError
from askgate.gates.labels import InvalidReply
from askgate.llm.claude_call import claude_call
from askgate.llm.messages import TIMEOUT_S, Completion, Prompt, TransientError, call_failed
from askgate.support.json_text import parse_json

T = TypeVar("T")
Sleep = Callable[[float], object]

DEFAULT_MODEL = "sonnet"
TRIES = 3
_BACKOFF_S = 0.5
_LONGEST_WAIT_S = 120


class NoUsableReply(RunError):
    """Every try failed. The message is the last try's fault."""


class Model(NamedTuple):
    name: str | None = None
    url: str | None = None
    api_key: str | None = None

    def ask(
        self,
        prompt: Prompt,
        read: Callable[[str], T],
        *,
        pause: Sleep = time.sleep,
        on_completion: Callable[[Completion], object] = lambda _: None,
    ) -> T:
        """What `read` makes of the model's text. If it raises `InvalidReply`, the model is told why and asked again.

        `on_completion` gets each reply, refused ones too, with its usage and cost. `pause` is called while waiting, and
        may raise to give the call up. Raises `NoUsableReply`, or a plain `RunError` for a fault that will not pass.
        """
        for attempt in range(1, TRIES + 1):
            try:
                completion = self._complete(prompt, pause)
            except TransientError as error:
                cause = error.message
                if error.retry_after_s > _LONGEST_WAIT_S:
                    message = f"{cause} (the provider asks to wait {error.retry_after_s:.0f} s)"
                    raise RunError(message, "Try again later, or choose another model.") from None
                if attempt < TRIES:
                    _wait(max(_BACKOFF_S * attempt, error.retry_after_s), pause)
                continue
            on_completion(completion)
            try:
                return read(completion.text)
            except InvalidReply as error:
                cause = error.message
                prompt = prompt._replace(
                    text=f"{prompt.text}\n\nYour last reply was refused: {error.message}. {error.hint or ''}",
                    max_tokens=None if completion.cut_short else prompt.max_tokens,  # Thinking may have used it up.
                )
        raise NoUsableReply(cause)

    def _complete(self, prompt: Prompt, pause: Sleep) -> Completion:
        if url := self.url:
            from askgate.llm.chat_call import chat_call

            return _while_pausing(lambda: chat_call(url, self.name, self.api_key, prompt), pause)
        with claude_call(self.name or DEFAULT_MODEL, prompt) as call:
            return _while_pausing(call, pause)


def json_object_in(text: str) -> dict[str, Any] | None:
    """The one JSON object in a model's reply, whatever prose or fences surround it."""
    start = text.find("{")
    try:
        _, end = json.JSONDecoder().raw_decode(text, max(start, 0))
        data = parse_json(text[start:end], unique_keys=True)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) and "{" not in text[end:] else None


def _wait(seconds: float, pause: Sleep) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        pause(left)


def _while_pausing(work: Callable[[], T], pause: Sleep) -> T:
    outcome: Future[T] = Future()

    def finish() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=finish, daemon=True).start()
    deadline = time.monotonic() + TIMEOUT_S
    while not outcome.done():
        if time.monotonic() > deadline:
            raise call_failed(None, f"no reply within {TIMEOUT_S} s")
        pause(0.05)
    return outcome.result()
