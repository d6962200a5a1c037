"""The Claude Code process, and the threads that carry its lines."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

import msgspec

from askgate.gates.types import Answer, Gate, Json, PermissionAnswer, PermissionGate
from askgate.harness import events
from askgate.harness.agents.claude import control
from askgate.harness.agents.claude.command import (
    agents_view,
    command_line,
    config_folder,
    environment,
    loads_the_project,
)
from askgate.harness.agents.claude.home_folder import remove_server_logs, tidy_at_exit
from askgate.harness.agents.claude.loading import LoadCheck
from askgate.harness.agents.claude.permission_hooks import PermissionHooks
from askgate.harness.agents.claude.reach import Reach
from askgate.harness.agents.claude.sandbox import (
    mount_points,
    remove_mount_points,
    temporary_folder,
    why_keys_are_visible,
)
from askgate.harness.agents.claude.stream import ClaudeStream, ProtocolError
from askgate.harness.agents.protocol import MAX_LINE_BYTES, Emit, Launch
from askgate.harness.sandbox.confinement import why_no_sandbox
from askgate.llm.claude_login import make_config, wait_for_renewal
from askgate.support.files import read_tail
from askgate.support.posix import wait_ready
from askgate.support.process_tree import LineSplitter, LineTooLong, ProcessTree
from askgate.support.text import one_line

_SESSION_END_S = 3.0  # For a plugin's end-of-session hooks.
_OWN_WORK = ("plans", "projects", "agent-memory")  # In its configuration folder. The rest concerns the user's account.


class ClaudeAgent:
    def __init__(self, launch: Launch) -> None:
        self.sandboxed = why_no_sandbox() is None
        self._launch = launch
        self._stderr_path = launch.private_dir / "stderr.log"
        self._config = config_folder(launch)
        own_folders = [temporary_folder(launch.workspace.parent), *(self._config / name for name in _OWN_WORK)]
        self._reach, self._hooks = Reach(launch, agents_view(launch), own_folders), PermissionHooks(self._send)
        loading = LoadCheck(launch.plugins, launch.workspace if loads_the_project(launch) else None)
        self._stream = ClaudeStream(launch.reader, self._reach.needs_a_gate, self._reach.why_refused, loading)
        self._stream.watchers += [self._reach.take, self._hooks.take]
        self._stream.keeps_trace = launch.spec.keep_trace
        self._mount_points = mount_points(launch.workspace) if self.sandboxed else []
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._tree: ProcessTree | None = None
        self._scratch: list[Path] = []  # Folders to remove at the end.
        self._busy_at = 0.0
        self._emit: Emit = lambda _: None

    def start(self, emit: Emit) -> None:
        self._emit = emit
        command = command_line(self._launch, sandboxed=self.sandboxed)
        run = self._launch.workspace.parent
        if not self._launch.offline:
            make_config(self._config)
            tidy_at_exit()
        self._make_scratch(temporary_folder(run))
        if any(os.path.lexists(folder / ".git") for folder in run.parents):
            # The agent's search for a repository stops here. It would load the user's, and add worktrees to it.
            self._make_scratch(run / ".git")
        with self._stderr_path.open("wb") as stderr:
            env, cwd = environment(self._launch), self._launch.workspace
            self._tree = ProcessTree(command, env=env, cwd=cwd, stderr=stderr)
        Thread(target=self._write, args=(os.dup(self._tree.stdin.fileno()),), daemon=True).start()
        Thread(target=self._read, args=(self._tree, emit), daemon=True).start()
        self._send(control.initialize())
        if loads_the_project(self._launch):
            self._send(control.settings_request())

    def say(self, text: str) -> None:
        self._stream.loading.prompt = text
        self._send(control.user_message(text, self._stream.turns.user_speaks()))

    def answer(self, gate: Gate, answer: Answer) -> None:
        response = control.answer_response(gate, answer, self._stream.requests.question_inputs.pop(gate.id, {}))
        if isinstance(gate, PermissionGate) and isinstance(answer, PermissionAnswer) and answer.allow:
            if answer.grant == "domain":
                self._reach.grant_host(answer.updated_input or gate.input)
            self._hooks.grant(gate.id, response)
        else:
            self._send(response)

    def close(self) -> None:
        is_running = self._tree is not None and not self._tree.exited.is_set()
        if spent := self._stream.meter.last_reading(self._send if is_running else None):
            self._emit(spent)
        if is_running and not self._launch.offline:
            wait_for_renewal()
        if self._tree and self._stream.turns.at_rest:
            self._outbox.put(None)
            self._tree.stop(_SESSION_END_S)
        elif self._tree:  # Kill it first: a busy agent takes a closed stdin for a refusal, and tells the model so.
            self._tree.stop()
            self._outbox.put(None)
        for folder in self._scratch:
            shutil.rmtree(folder, ignore_errors=True)
        self._keep_only_its_work()
        remove_server_logs(self._launch.workspace)
        remove_mount_points(self._launch.workspace, self._mount_points)

    def _keep_only_its_work(self) -> None:
        for path in (path for path in self._config.glob("*") if path.name not in _OWN_WORK):
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _make_scratch(self, folder: Path) -> None:
        folder.mkdir(mode=0o700)
        self._scratch.append(folder)

    def _send(self, message: Json) -> None:
        self._outbox.put(msgspec.json.encode(message) + b"\n")

    def _write(self, fd: int) -> None:
        """Writes the outbox. It has its own thread, so an agent that stops reading cannot stall the run's clock."""
        with suppress(OSError), open(fd, "wb") as pipe:  # The reader reports an agent that is gone.
            for line in iter(self._outbox.get, None):
                pipe.write(line)
                pipe.flush()

    def _read(self, tree: ProcessTree, emit: Emit) -> None:
        try:
            with tree.stdout:
                self._relay(tree, emit)
            emit(self._exit_event(tree))
        except (LineTooLong, ProtocolError) as error:
            emit(events.AgentGone(f"cannot read the agent's output: {error}", "Run `askgate doctor`."))
        except Exception as error:  # The run would otherwise wait for ever on a dead thread.
            emit(events.AgentGone(f"cannot read the agent's output: {error!r}"))

    def _relay(self, tree: ProcessTree, emit: Emit) -> None:
        splitter, fd = LineSplitter(MAX_LINE_BYTES), tree.stdout.fileno()
        while True:
            self._limit_background_wait(emit)
            self._hooks.release()
            exited = tree.exited.is_set()
            ready = wait_ready(0 if exited else 0.5, [fd])
            if not ready and not exited:  # A grandchild can keep the pipe open after the agent has gone.
                continue
            chunk = os.read(fd, 65536) if ready else b""
            for line in splitter.feed(chunk):
                for output in self._stream.read(line):
                    if isinstance(output, dict):
                        self._send(output)
                    else:
                        self._busy_at = time.monotonic()
                        emit(output)
                    if isinstance(output, events.SessionStarted):
                        self._pass_on_warnings(emit)
                        self._stop_if_keys_are_visible(output.agent_version, emit)
            if not chunk:
                return

    def _stop_if_keys_are_visible(self, version: str, emit: Emit) -> None:
        is_at_risk = self.sandboxed and not self._launch.offline and not self._launch.spec.allow_unsandboxed
        if is_at_risk and (problem := why_keys_are_visible(version)):
            emit(events.AgentGone(problem, "Upgrade Claude Code, or add --allow-unsandboxed."))

    def _pass_on_warnings(self, emit: Emit) -> None:
        """Report the warnings on the agent's stderr, such as for an option's value that it ignores."""
        for line in read_tail(self._stderr_path, 4000).splitlines():
            if line.startswith("Warning: "):
                emit(events.warning(one_line(line.removeprefix("Warning: "), 400)))

    def _limit_background_wait(self, emit: Emit) -> None:
        """Stop waiting after a while, since a background command such as a server never ends."""
        turns = self._stream.turns
        if turns.waits_for_background and time.monotonic() - self._busy_at > self._launch.background_wait_s:
            emit(turns.hand_over())

    def _exit_event(self, tree: ProcessTree) -> events.AgentGone:
        how = tree.exit_reason(grace_s=3)
        said = one_line(read_tail(self._stderr_path, 600), 600)
        reason = f"the agent {how} before it had finished" + (f": {said}" if said else "")
        return events.AgentGone(reason, f"Run `askgate doctor`, and see {self._stderr_path}.")
