"""A model in a role, reached through the user's Claude login or at an OpenAI-compatible endpoint.

Every model but the agent's is chosen by `model_for` and called by `Model.ask`.
"""

import json
import os
import re
import time
from collections.abc import Callable
from threading import Thread
from typing import Literal, NamedTuple, TypeVar

from askgate.errors import ModelError, ModelUnavailable, UsageError
from askgate.gates.labels import InvalidReply
from askgate.llm.messages import Completion, Prompt, TransientError, agents_setting, call_failed, timeout_s
from askgate.llm.spending import Account, Spending
from askgate.support.redaction import MARKER, for_sharing

T = TypeVar("T")
Sleep = Callable[[float], object]
Role = Literal["judge", "mocks", "decider", "user", "reader", "writer"]  # As `otherModels` names them.

DEFAULT_MODEL = "sonnet"
TRIES = 3
_DECIDER_PREFIXES = ("ASKGATE_DECIDER_", "COWORK_HARNESS_DECIDER_")
_JUDGE_PREFIXES = ("ASKGATE_JUDGE_",)
# The starts of the variables that end in MODEL and API_KEY. Roles that share them share their flags too.
_PREFIXES: dict[Role, tuple[str, ...]] = {
    "judge": _JUDGE_PREFIXES,
    "mocks": _JUDGE_PREFIXES,
    "decider": _DECIDER_PREFIXES,
    "user": _DECIDER_PREFIXES,
    "reader": _DECIDER_PREFIXES,
    "writer": ("ASKGATE_WRITER_",),
}
_BACKOFF_S = 0.5
_LONGEST_BACKOFF_S = 32
_RETRIES = 10  # As many as the agent makes: about three minutes.
_LONGEST_WAIT_S = 300


class NoUsableReply(ModelError):
    """Every reply was refused. The message is the last one's fault."""


class Model(NamedTuple):
    role: Role
    name: str | None = None
    url: str | None = None  # Of an OpenAI-compatible endpoint.
    api_key: str | None = None
    retries: int = _RETRIES  # Of a call that meets a rate limit or an outage.

    def or_default(self, name: str | None) -> "Model":
        """This model, or the named Claude model where the user has chosen none."""
        return self if self.name or self.url else self._replace(name=name)

    def ask(self, prompt: Prompt, read: Callable[[str], T], account: Account, pause: Sleep = time.sleep) -> T:
        """What `read` makes of the model's reply. If it raises `InvalidReply`, the model is told why and asked again.

        Each reply is charged to `account`, refused ones too. `pause` is called while waiting, and may raise to give the
        call up. Raises `ModelError`.
        """
        for _ in range(TRIES):
            completion = self._complete_patiently(prompt, account, pause)
            account.charge(Spending.reported(self.role, completion.usage, completion.cost_usd))
            try:
                return read(completion.text)
            except InvalidReply as error:
                cause = error.message
                prompt = prompt._replace(
                    text=f"{prompt.text}\n\nYour last reply was refused: {error.message}. {error.hint or ''}",
                    max_tokens=None if completion.cut_short else prompt.max_tokens,  # Thinking may have used it up.
                )
        raise NoUsableReply(cause)

    def _complete_patiently(self, prompt: Prompt, account: Account, pause: Sleep) -> Completion:
        """A completion, for which a rate limit or an outage is waited out. A silent address gets fewer tries."""
        retries, retried = agents_setting("CLAUDE_CODE_MAX_RETRIES", self.retries), 0
        while True:
            try:
                completion = self._complete(prompt, pause)
                account.outage = None
                return completion
            except TransientError as error:
                account.outage = error
                if error.retry_after_s > _LONGEST_WAIT_S:
                    message = f"{error.message} (the provider asks to wait {error.retry_after_s:.0f} s)"
                    raise ModelUnavailable(message, "Try again later, or choose another model.") from None
                if retried >= (retries if error.status else min(retries, TRIES - 1)):
                    raise
                _wait(max(min(_BACKOFF_S * 2**retried, _LONGEST_BACKOFF_S), error.retry_after_s), pause)
                retried += 1

    def _complete(self, prompt: Prompt, pause: Sleep) -> Completion:
        """The model gets markers for secrets. Where its reply quotes one, the secret is put back."""
        redactor = for_sharing()
        system, text, schema = sent = redactor.redact_data([prompt.system, prompt.text, prompt.schema])
        completion = self._call(prompt._replace(system=system, text=text, schema=schema), pause)
        reply = completion.text
        for marker in set(re.findall(MARKER, reply)) & set(re.findall(MARKER, str(sent))):
            secret = redactor.restore(marker)
            reply = reply.replace(marker, json.dumps(secret)[1:-1] if schema else secret)
        return completion._replace(text=reply)

    def _call(self, prompt: Prompt, pause: Sleep) -> Completion:
        # Both ways are slow to import, and a replay needs neither.
        if url := self.url:
            from askgate.llm.chat_call import chat_call

            return _while_pausing(lambda: chat_call(url, self.name, self.api_key, prompt), pause)
        from askgate.llm.claude_call import claude_call

        with claude_call(self.name or DEFAULT_MODEL, prompt) as call:
            return _while_pausing(call, pause)


def model_for(role: Role, name: str | None = None, url: str | None = None) -> Model:
    """The model that plays `role`. `name` and `url` are from the role's flags, and its variables give the rest."""

    def variable(ending: str) -> str | None:
        return next((value for prefix in _PREFIXES[role] if (value := os.environ.get(prefix + ending))), None)

    return Model(role, name or variable("MODEL"), url, variable("API_KEY"))


def check_url(flag: str, url: str | None) -> None:
    if url is not None and not url.startswith(("http://", "https://")):
        raise UsageError(f"{flag} {url!r} is no URL", "For example: http://127.0.0.1:8080/v1")


def _wait(seconds: float, pause: Sleep) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        pause(left)


def _while_pausing(call: Callable[[], Completion], pause: Sleep) -> Completion:
    outcome: list[Completion | Exception] = []

    def finish() -> None:
        try:
            outcome.append(call())
        except Exception as error:
            outcome.append(error)

    Thread(target=finish, daemon=True).start()
    deadline = time.monotonic() + timeout_s()
    while not outcome:
        if time.monotonic() > deadline:
            raise call_failed(None, f"no reply within {timeout_s():g} s")
        pause(0.05)
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]
