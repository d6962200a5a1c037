"""One call to a model, through the user's Claude login or an OpenAI-compatible endpoint."""

import json
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from askgate.errors import RunError
from askgate.harness.claude_binary import find_claude, logged_in_environment
from askgate.support.json_text import parse_json
from askgate.support.process_tree import ProcessTree
from askgate.support.text import one_line

T = TypeVar("T")

DEFAULT_MODEL = "sonnet"
TIMEOUT_S = 180
_PASSING_STATUSES = (408, 409, 429)


class TransientError(RunError):
    """A failure that another try may not meet."""


class Model(NamedTuple):
    name: str | None = None
    url: str | None = None
    api_key: str | None = None

    def reply(self, system: str, prompt: str, pause: Callable[[float], object] = time.sleep) -> str:
        """The model's text. `pause` is called while waiting, and may raise to give the call up."""
        if self.url:
            return _while_pausing(lambda: self._post(system, prompt), pause)
        return self._ask_claude(system, prompt, pause)

    def _ask_claude(self, system: str, prompt: str, pause: Callable[[float], object]) -> str:
        command = [find_claude(), "--print", "--output-format=json", f"--model={self.name or DEFAULT_MODEL}"]
        command += ["--tools=", "--setting-sources=", "--strict-mcp-config", "--no-session-persistence"]
        command += ["--disable-slash-commands", f"--system-prompt={system}"]
        environment = logged_in_environment() | {"CLAUDE_CODE_MAX_RETRIES": "0"}  # The caller counts the tries.
        with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as stderr:
            tree = ProcessTree(command, env=environment, cwd=Path(empty), stderr=stderr)
            try:
                output = _while_pausing(lambda: _exchange(tree, prompt), pause)
            finally:
                tree.stop()
            stderr.seek(0)
            errors = stderr.read()
        try:
            result = parse_json(output.decode("utf-8", "replace"))
            if not result["is_error"]:
                return str(result["result"])
            raise _fault(result.get("api_error_status"), str(result.get("result") or result.get("errors")))
        except (ValueError, KeyError, TypeError):
            raise _fault(None, (errors or output).decode("utf-8", "replace") or "no output") from None

    def _post(self, system: str, prompt: str) -> str:
        import httpx

        url = f"{self.url}".rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        body = {"messages": messages} | ({"model": self.name} if self.name else {})
        headers = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        try:
            response = httpx.post(url, json=body, headers=headers, timeout=TIMEOUT_S)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _fault(None, f"{type(error).__name__}: {error}") from None
        if response.status_code != 200:
            raise _fault(response.status_code, f"HTTP {response.status_code}: {response.text}")
        try:
            return str(parse_json(response.text)["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError):
            raise _fault(None, f"not a chat completion: {response.text}") from None


def json_object_in(text: str) -> dict[str, Any] | None:
    """The one JSON object in a model's reply, whatever prose or fences surround it."""
    start = text.find("{")
    try:
        _, end = json.JSONDecoder().raw_decode(text, max(start, 0))
        data = parse_json(text[start:end], unique_keys=True)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) and "{" not in text[end:] else None


def _exchange(tree: ProcessTree, prompt: str) -> bytes:
    with tree.stdout:
        with suppress(BrokenPipeError), open(tree.stdin.fileno(), "wb", closefd=False) as stdin:  # Its stderr says why.
            stdin.write(prompt.encode())
        tree.end_input()
        return tree.stdout.readall()


def _fault(status: int | None, detail: str) -> RunError:
    kind = TransientError if status is None or status >= 500 or status in _PASSING_STATUSES else RunError
    return kind(f"the model call failed: {one_line(detail, 300)}", "Check the model's name, address and login.")


def _while_pausing(work: Callable[[], T], pause: Callable[[float], object]) -> T:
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
            raise _fault(None, f"no reply within {TIMEOUT_S} s")
        pause(0.05)
    return outcome.result()
