"""One call to a model through Claude Code, and so through the user's login."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import IO

import msgspec

from askgate.harness.claude_binary import find_claude, logged_in_environment
from askgate.harness.events import Usage
from askgate.harness.models.model_messages import Completion, Prompt, call_failed, is_transient, without_thinking
from askgate.support.json_text import json_line, parse_json
from askgate.support.process_tree import ProcessTree

_FLAGS = (
    *("--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--tools="),
    *("--setting-sources=", "--strict-mcp-config", "--no-session-persistence", "--disable-slash-commands"),
)


class _Result(msgspec.Struct, tag="result"):
    is_error: bool
    result: str | None = None
    errors: list[str] = []
    api_error_status: int | None = None
    usage: Usage | None = None
    total_cost_usd: float | None = None


class _Notice(msgspec.Struct, tag="system"):
    subtype: str
    error: str = ""
    error_status: int | None = None
    retry_delay_ms: float = 0


@contextmanager
def claude_call(model: str, prompt: Prompt) -> Iterator[Callable[[], Completion]]:
    """Yields a function that blocks until the reply is there. Leaving the block stops Claude Code."""
    command = [find_claude(), *_FLAGS, f"--model={model}", f"--system-prompt={prompt.system}"]
    # The caller counts the tries. Claude Code tells the provider's `retry-after` only when it is about to retry.
    environment = logged_in_environment() | {"CLAUDE_CODE_MAX_RETRIES": "1"}
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as stderr:
        tree = ProcessTree(command, env=environment, cwd=Path(empty), stderr=stderr)
        try:
            yield lambda: _exchange(tree, prompt, stderr)
        finally:
            tree.stop()


def _exchange(tree: ProcessTree, prompt: Prompt, stderr: IO[bytes]) -> Completion:
    line = b""
    with BufferedReader(tree.stdout) as stdout:
        with suppress(BrokenPipeError), open(tree.stdin.fileno(), "wb", closefd=False) as stdin:  # Its stderr says why.
            stdin.write(_user_message(prompt))
        tree.end_input()
        for line in stdout:
            if completion := _completion_in(line):
                return completion
    stderr.seek(0)
    raise call_failed(None, (stderr.read() or line).decode("utf-8", "replace") or "no output")


def _user_message(prompt: Prompt) -> bytes:
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}
        for image in prompt.images
    ]
    message = {"role": "user", "content": [*images, {"type": "text", "text": prompt.text}]}
    # Without `client_composed`, an `@path` in the text would send that file to the model.
    return f"{json_line({'type': 'user', 'message': message, 'client_composed': True})}\n".encode()


def _completion_in(line: bytes) -> Completion | None:
    try:
        said = msgspec.convert(parse_json(line.decode("utf-8", "replace")), _Result | _Notice)
    except (ValueError, msgspec.ValidationError):
        return None
    if isinstance(said, _Notice):
        if said.subtype == "api_retry" and is_transient(said.error_status):
            detail = f"HTTP {said.error_status}: {said.error}" if said.error_status else "no connection to the provider"
            raise call_failed(said.error_status, detail, said.retry_delay_ms / 1000)
        return None
    if said.is_error:
        raise call_failed(said.api_error_status, said.result or "; ".join(said.errors))
    return Completion(without_thinking(said.result or ""), said.usage, said.total_cost_usd)
