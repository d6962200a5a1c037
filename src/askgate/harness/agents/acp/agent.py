"""The agent's process, and the thread whose event loop talks to it."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import shutil
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from askgate.errors import AskgateError, RunError
from askgate.gates.types import Answer, Gate
from askgate.harness import events
from askgate.harness.agents.acp import skills
from askgate.harness.agents.acp.mcp_servers import read_servers, stdio_server
from askgate.harness.agents.acp.presets import QUESTION_SERVER, SCRIPTED_MODEL, Environment, Preset
from askgate.harness.agents.acp.wire import Wire
from askgate.harness.agents.protocol import Emit, Launch
from askgate.harness.sandbox.confinement import confined, why_agents_are_unconfined
from askgate.harness.sandbox.toolchains import askgates_own, needs_of
from askgate.harness.sandbox.variables import outside_any_repository
from askgate.llm.claude_binary import clean_environment, logged_in_environment
from askgate.support.files import read_tail, write_atomic
from askgate.support.process_tree import ProcessTree
from askgate.support.text import one_line

if TYPE_CHECKING:
    from askgate.harness.agents.acp.session import Session

_FINAL_OUTPUT_S = 0.5  # After the end of an agent's output, to deal with what it held.
# The variables that move an agent's own folder, or name a provider's login or certificates.
_LOGIN_FILES = (
    r"(?:CODEX|KIMI_CODE|GEMINI_CLI|QWEN)_HOME|OPENCODE_CONFIG(?:_DIR)?|GOOGLE_APPLICATION_CREDENTIALS"
    r"|AWS_\w+_FILE|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)"
)
_EXIT_LAG_S = 3.0  # Between an agent's exit and the end of its output, in either order.


class AcpAgent:
    sandboxed = False

    def __init__(self, launch: Launch, preset: Preset) -> None:
        self._launch = launch
        self._preset = preset
        self._servers = read_servers(launch.spec.mcp_config)
        self._stderr_path = launch.private_dir / "stderr.log"
        self._address_path = launch.private_dir / "question-tool"
        self._secret = os.urandom(16).hex().encode()
        self._prompts: asyncio.Queue[str] = asyncio.Queue()
        self._over = asyncio.Event()
        self._silent = False  # Once the agent is gone or being stopped, nothing more is reported.
        self._skills: list[str] = []
        self._listener: socket.socket | None = None
        self._tree: ProcessTree | None = None
        self._session: Session | None = None

    def start(self, emit: Emit) -> None:
        self._emit = emit
        launch, preset = self._launch, self._preset
        program = shutil.which(os.path.expanduser(preset.command[0]))
        if program is None:
            self._report(events.AgentGone(f"{preset.command[0]} was not found", preset.install_hint))
            return
        self._skills = skills.place_skills(launch.plugins, launch.workspace, launch.view)
        for text in self._left_out():
            emit(events.warning(text))
        self._environment = self._prepare()
        with self._stderr_path.open("wb") as stderr:
            command = self._confined([os.path.abspath(program), *preset.command[1:]])
            self._tree = ProcessTree(command, env=self._environment, cwd=launch.workspace, stderr=stderr)
        self._wire = Wire(self._tree, self._output_ended)
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()
        Thread(target=self._await_exit, args=(self._tree,), daemon=True).start()

    def say(self, text: str) -> None:
        self._soon(lambda: self._prompts.put_nowait(text))

    def answer(self, gate: Gate, answer: Answer) -> None:
        if session := self._session:
            self._soon(lambda: session.client.answer(gate.id, answer))

    def close(self) -> None:
        self._silent = True
        if self._tree:
            self._tree.stop()  # First, or it would take the closed connection for a refusal and carry on.
            self._soon(self._over.set)
            self._thread.join(2)
        if self._listener:
            self._listener.close()
            self._address_path.unlink(missing_ok=True)

    def _left_out(self) -> Iterator[str]:
        launch, preset = self._launch, self._preset
        for part in skills.parts_left_out(launch.plugins):
            yield f"{part} is not loaded: {preset.name} takes only a plugin's skills"
        if launch.spec.clarify and preset.sensor != "heard":
            lack = "does not run the sensor's hooks" if preset.sensor == "skipped" else "hides the sensor's warning"
            yield f"in a run, {preset.name} {lack}; only the assertion `clarify_clean` shows an open question"

    def _prepare(self) -> Environment:
        launch, preset = self._launch, self._preset
        relay = [sys.executable, "-I", "-S", str(Path(__file__).with_name("relay.py")), str(self._address_path)]
        if preset.question_tool:
            self._listener = socket.create_server(("127.0.0.1", 0))
            port = self._listener.getsockname()[1]
            write_atomic(self._address_path, b"%d %b" % (port, self._secret), mode=0o600)
        if preset.question_tool == "session":
            self._servers.append(stdio_server(QUESTION_SERVER, relay, {}))
        if launch.offline and launch.model_url:
            home = launch.private_dir / "home"
            offline = preset.offline(home, launch.workspace, launch.model_url, launch.spec.model or SCRIPTED_MODEL)
            base = clean_environment(home) | launch.variables | offline
        else:
            base = outside_any_repository(logged_in_environment()) | launch.variables
        return base | preset.harness(launch, relay)

    def _confined(self, command: list[str]) -> list[str]:
        """The command that starts the agent with the run's view of the disk, since it reads without asking."""
        launch, home = self._launch, Path.home()
        if launch.spec.agent_cmd or why_agents_are_unconfined():
            return command
        words = [word for server in self._servers for word in (server.get("command", ""), *server.get("args", ()))]
        files = [Path(word) for word in words if os.path.isabs(word) and os.path.exists(word)]
        programs = needs_of([Path(command[0]), *files], home) | askgates_own()
        view = launch.view.showing([*programs, *files, self._address_path])
        if not launch.offline:
            named = [Path(value) for name, value in self._environment.items() if re.fullmatch(_LOGIN_FILES, name)]
            own = [*(home / name for name in self._preset.own_folders), *named]
            view = view.showing([path for path in own if path.is_absolute() and path.exists()], writable=True)
        return confined(command, view._replace(scratch=view.hidden), launch.workspace, network=True)

    def _run(self) -> None:
        for package in ("acp", "mcp"):  # They log tracebacks; what matters of those comes as an event.
            if not (logger := logging.getLogger(package)).handlers:
                logger.addHandler(logging.NullHandler())
        self._loop.set_exception_handler(lambda loop, context: None)
        try:
            self._session = self._new_session()
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._converse(self._session))
        except Exception as error:  # The run would otherwise wait for ever on a dead thread.
            self._fail(error)

    def _new_session(self) -> Session:
        from askgate.harness.agents.acp.session import Session, Setup  # Slow, so it loads while the agent starts.

        setup = Setup(
            self._launch, self._preset, self._environment, self._skills, self._servers, self._listener, self._secret
        )
        return Session(setup, self._report, self._fail)

    async def _converse(self, session: Session) -> None:
        talk = asyncio.create_task(session.run(self._wire, self._prompts))
        talk.add_done_callback(self._conversation_ended)
        await self._over.wait()

    def _conversation_ended(self, talk: asyncio.Task[None]) -> None:
        error = None if talk.cancelled() else talk.exception()
        if isinstance(error, ConnectionError):
            self._output_ended(None)
        elif error:
            self._fail(error)

    def _output_ended(self, reason: str | None) -> None:
        if reason:
            self._fail(RunError(reason))
        else:
            self._loop.call_later(_FINAL_OUTPUT_S, self._report_death)

    def _await_exit(self, tree: ProcessTree) -> None:
        tree.exited.wait()  # A grandchild can keep the pipe open after the agent has gone.
        self._soon(lambda: self._loop.call_later(_EXIT_LAG_S, self._report_death))

    def _report_death(self) -> None:
        assert self._tree
        how = self._tree.exit_reason(_EXIT_LAG_S)
        said = read_tail(self._stderr_path, 600).strip()
        said = one_line(said or self._wire.last_stray_line, 600)
        self._fail(RunError(f"{self._preset.name} {how} before it had finished" + (said and f": {said}")))

    def _fail(self, error: BaseException) -> None:
        if not isinstance(error, AskgateError):
            error = RunError(f"cannot follow what {self._preset.name} sent: {error!r}")
        self._report(events.AgentGone(error.message, error.hint or f"See {self._stderr_path}."))

    def _report(self, event: events.Event) -> None:
        if not self._silent:
            self._silent |= isinstance(event, events.AgentGone)
            self._emit(event)

    def _soon(self, action: Callable[[], object]) -> None:
        if self._tree:
            with suppress(RuntimeError):  # The loop has ended, and has said why.
                self._loop.call_soon_threadsafe(action)
