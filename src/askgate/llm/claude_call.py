"""One call to a model through Claude Code, and so through the user's login."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import BufferedReader
from pathlib import Path
from threading import Lock, Timer
from typing import Any

import msgspec

from askgate.errors import ModelUnavailable
from askgate.llm.claude_binary import find_claude, login_command
from askgate.llm.claude_login import make_config, users_login, wait_for_renewal
from askgate.llm.messages import SCHEMA_TOOL, Completion, Prompt, call_failed, is_transient, without_thinking
from askgate.llm.spending import Usage
from askgate.support.json_text import json_line, parse_json
from askgate.support.process_tree import ProcessTree

_FLAGS = (
    *("--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--tools="),
    *("--setting-sources=", "--strict-mcp-config", "--no-session-persistence"),
)
_CLEAR_S = 5
_MOST_CALLS = 100  # For one process, so that its memory cannot grow for long.


class _Result(msgspec.Struct, tag="result"):
    is_error: bool
    subtype: str = ""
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


class _Block(msgspec.Struct):
    text: str = ""
    name: str = ""
    input: Any = None


class _Content(msgspec.Struct):
    content: list[_Block]


class _Assistant(msgspec.Struct, tag="assistant"):
    message: _Content


class _ClaudeProcess:
    """One Claude Code process. `stop` must be called."""

    def __init__(self, flags: tuple[str, ...], *, is_reused: bool) -> None:
        self.flags = flags
        self.calls = 0
        self.is_clear = False  # It has answered, and has forgotten that conversation.
        self._is_reused = is_reused
        self._earlier_usd = 0.0
        commands = [] if is_reused else ["--disable-slash-commands"]  # That flag takes /clear away.
        login = users_login()
        command = [find_claude(), *_FLAGS, f"--settings={json_line(login.settings)}", *commands, *flags]
        with ExitStack() as stack:
            empty = stack.enter_context(tempfile.TemporaryDirectory())
            config = make_config(Path(stack.enter_context(tempfile.TemporaryDirectory())))
            # The caller counts the tries. Claude Code tells a provider's `retry-after` only when it is about to retry.
            environment = login.environment(config) | {"CLAUDE_CODE_MAX_RETRIES": "1"}
            environment["CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO"] = "1"  # A third of a short call, and of no use to it.
            self._stderr = stack.enter_context(tempfile.TemporaryFile())
            self.tree = ProcessTree(command, env=environment, cwd=Path(empty), stderr=self._stderr)
            self._stdout = stack.enter_context(BufferedReader(self.tree.stdout))
            stack.callback(self.tree.stop)
            stack.callback(wait_for_renewal)
            self.stop = stack.pop_all().close

    def ask(self, prompt: Prompt) -> Completion:
        self.calls += 1
        self._send(_user_message(prompt))
        if not self._is_reused:
            self.tree.end_input()
        line, said = b"", list[_Block]()
        for line in self._stdout:
            if completion := _completion_in(line, said):
                cost = completion.cost_usd and completion.cost_usd - self._earlier_usd
                self.is_clear = self._is_reused and self._clear()
                if self._is_reused and not self.is_clear:  # This version cannot, so later calls need not try.
                    _idle.is_open = False
                return completion._replace(cost_usd=cost)
        self._stderr.seek(0)
        raise call_failed(None, (self._stderr.read() or line).decode("utf-8", "replace") or "no output")

    def _clear(self) -> bool:
        """Whether Claude Code says that it has begun a new conversation. One that hangs is killed."""
        self._send(_line({"type": "user", "message": {"role": "user", "content": "/clear"}}))
        (limit := Timer(_CLEAR_S, self.tree.process.kill)).start()
        was_reset = False
        try:
            for line in self._stdout:
                match _parsed(line):
                    case {"type": "conversation_reset"}:
                        was_reset = True
                    case {"type": "result"} as result:
                        self._earlier_usd = result.get("total_cost_usd") or 0.0
                        return was_reset
        finally:
            limit.cancel()
        return False

    def _send(self, line: bytes) -> None:
        with suppress(BrokenPipeError), open(self.tree.stdin.fileno(), "wb", closefd=False) as stdin:
            stdin.write(line)  # If the pipe is broken, its stderr says why.


class _IdleProcesses:
    """The processes that wait for another call. A start costs five times what a call does."""

    def __init__(self) -> None:
        self.is_open = False
        self._callers: list[_ClaudeProcess] = []
        self._lock = Lock()

    def take(self, flags: tuple[str, ...]) -> _ClaudeProcess | None:
        with self._lock:
            alive = (caller for caller in self._callers if not caller.tree.exited.is_set())
            found = next((caller for caller in alive if caller.flags == flags), None)
            if found:
                found.is_clear = False
                self._callers.remove(found)
            return found

    def keep(self, caller: _ClaudeProcess) -> bool:
        with self._lock:
            if is_kept := self.is_open and caller.is_clear and caller.calls < _MOST_CALLS:
                self._callers.append(caller)
            return is_kept

    def close(self) -> None:
        with self._lock:
            self.is_open, callers, self._callers = False, self._callers, []
        for caller in callers:
            caller.stop()


_idle = _IdleProcesses()


@contextmanager
def reusing_processes() -> Iterator[None]:
    """A block inside which the prompts that allow it share processes."""
    _idle.is_open = True
    try:
        yield
    finally:
        _idle.close()


@contextmanager
def claude_call(model: str, prompt: Prompt) -> Iterator[Callable[[], Completion]]:
    """A function that blocks until the reply is there. Leaving the block ends the call."""
    is_reused = _idle.is_open and prompt.may_share_process and not prompt.text.lstrip().startswith("/")
    flags: tuple[str, ...] = (f"--model={model}", f"--system-prompt={prompt.system}")
    if prompt.schema:  # With more turns, Claude Code would ask again by itself after a reply in another shape.
        flags += (f"--json-schema={json_line(prompt.schema)}", "--max-turns=1")
    caller = (is_reused and _idle.take(flags)) or _ClaudeProcess(flags, is_reused=is_reused)
    try:
        yield partial(caller.ask, prompt)
    finally:
        if not _idle.keep(caller):
            caller.stop()


def _user_message(prompt: Prompt) -> bytes:
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}
        for image in prompt.images
    ]
    message = {"role": "user", "content": [*images, {"type": "text", "text": prompt.text}]}
    # Without `client_composed`, an `@path` in the text would send that file to the model.
    return _line({"type": "user", "message": message, "client_composed": True})


def _line(data: object) -> bytes:
    return f"{json_line(data)}\n".encode()


def _parsed(line: bytes) -> Any:
    try:
        return parse_json(line.decode("utf-8", "replace"))
    except ValueError:
        return None


def _completion_in(line: bytes, said: list[_Block]) -> Completion | None:
    """The completion that this line of output ends, if any. `said` gathers the model's blocks until then."""
    try:
        message = msgspec.convert(_parsed(line), _Result | _Notice | _Assistant)
    except msgspec.ValidationError:
        return None
    match message:
        case _Assistant():
            said += message.message.content
        case _Notice(subtype="api_retry", error_status=status) if is_transient(status):
            detail = f"HTTP {status}: {message.error}" if status else "no connection to the provider"
            raise call_failed(status, detail, message.retry_delay_ms / 1000)
        case _Result(is_error=True, result=str(detail)) if "/login" in detail:  # That command is for a session.
            hint = f"Run `{login_command()}`, or check ANTHROPIC_API_KEY. `askgate doctor` shows which login it finds."
            raise ModelUnavailable(call_failed(message.api_error_status, detail).message, hint)
        case _Result(is_error=True) if message.subtype != "error_max_turns":
            raise call_failed(message.api_error_status, message.result or "; ".join(message.errors))
        case _Result():
            by_schema = "\n".join(json_line(block.input) for block in said if block.name == SCHEMA_TOOL)
            text = by_schema or without_thinking(message.result or "".join(block.text for block in said))
            return Completion(text, message.usage, message.total_cost_usd)
    return None
