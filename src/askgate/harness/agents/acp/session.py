"""One conversation over the Agent Client Protocol, from the handshake to the last turn."""

import asyncio
import json
import re
import socket
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, NamedTuple

from acp import RequestError
from acp.connection import Connection

from askgate.errors import RunError
from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.acp import logs
from askgate.harness.agents.acp.async_questions import AsyncQuestions
from askgate.harness.agents.acp.client import Client
from askgate.harness.agents.acp.handshake import Handshake, explained
from askgate.harness.agents.acp.presets import QUESTION_SERVER, Environment, Preset
from askgate.harness.agents.acp.skills import invoked_skill, unreadable_skills
from askgate.harness.agents.acp.tool_calls import AcpCall
from askgate.harness.agents.acp.updates import UpdateReader
from askgate.harness.agents.acp.wire import Wire
from askgate.harness.agents.protocol import Emit, Launch, as_plain_text
from askgate.harness.plugins import typed_command
from askgate.support.front_matter import SKILL_FILE
from askgate.support.text import nearest, one_line

LOADING_S = 20.0
_LOG_LAG_S = 5.0
_KNOWN_UPDATES = (
    *("agent_message_chunk", "tool_call", "tool_call_update"),
    *("agent_thought_chunk", "user_message_chunk", "plan", "plan_update", "plan_removed", "notice"),
    *("available_commands_update", "config_option_update", "current_mode_update", "session_info_update"),
    *("usage_update", "cursor_update", "prompt_suggestions_update", "compaction_update", "compaction_summary_chunk"),
)
# Agents send many notifications of their own about status, so only a suspicious name or field counts.
_SUSPICIOUS_NAME = re.compile(r"(?i)(?<![a-z])ask|question|permission|approv|confirm|input|tool|task|subagent|exec")
_SUSPICIOUS_FIELD = re.compile(r'(?i)"(?:tool_?call\w*|tool_?name|questions?|command)":')


class Setup(NamedTuple):
    """What is ready before a session opens."""

    launch: Launch
    preset: Preset
    environment: Environment
    skills: list[str]
    servers: list[Json]  # The MCP servers that come with the session.
    listener: socket.socket | None  # Where the question tool's relay calls in, and with what secret.
    secret: bytes


class Session:
    """One session. Its messages are read as plain JSON: agents add fields that the package's models would drop."""

    def __init__(self, setup: Setup, emit: Emit, abort: Callable[[Exception], None]) -> None:
        self._setup = setup
        self._launch, self._preset = setup.launch, setup.preset
        self._emit = emit
        self._abort = abort
        servers = [QUESTION_SERVER, *(server["name"] for server in setup.servers)]
        self._updates = UpdateReader(setup.launch, setup.preset, servers, emit)
        self.client = Client(setup.launch, self._updates, emit)
        self._id = ""
        self._async = AsyncQuestions(
            self.client,
            self._updates,
            lambda: logs.codex_progress(setup.environment, self._id),
            emit,
            setup.launch.reader,
        )
        self._warnings: set[str] = set()
        self._tool = None
        if setup.listener:
            from askgate.harness.agents.acp.question_tool import QuestionTool

            self._tool = QuestionTool(self.client.ask_through_tool, setup.listener, setup.secret)

    async def run(self, wire: Wire, prompts: asyncio.Queue[str]) -> None:
        async with AsyncExitStack() as stack:
            if self._tool:
                stack.callback((await self._tool.serve()).close)
            await wire.open()
            connection = await stack.enter_async_context(Connection(self._handle, wire))
            self._handshake = Handshake(connection, self._launch, self._preset)
            await self._open()
            while True:
                await self._take_turn(await self._translated(await prompts.get()))

    async def _open(self) -> None:
        started = await self._handshake.open(self._setup.servers)
        self._id = started.session_id
        self._emit(started)
        for event in unreadable_skills(self._launch.plugins, self._launch.workspace):
            self._emit(event)
        if self._preset.question_tool == "harness":  # These connect at once, so no turn need be paid for.
            await self._require_question_tool(LOADING_S)

    async def _translated(self, prompt: str) -> str:
        """`prompt` with a leading `/plugin:skill` put the way that this agent loads a skill."""
        if not (invoked := invoked_skill(prompt, self._setup.skills)):
            return prompt if await self._is_own_command(prompt) else as_plain_text(prompt)
        skill, rest = invoked
        opening = self._preset.skill_prompt.format(skill=skill)
        # Sent too early, a command gets a polite "unknown command" and a turn that looks like a success.
        if opening.startswith("/") and not await self.client.until(
            lambda: opening[1:] in self._updates.commands, LOADING_S
        ):
            hint = f"Check `name` and `description` in its {SKILL_FILE}."
            raise RunError(f"{self._preset.name} did not load the skill {skill!r}", hint)
        return opening + rest

    async def _is_own_command(self, prompt: str) -> bool:
        if not (typed := typed_command(prompt)):
            return False
        await self.client.until(lambda: self._updates.commands, LOADING_S)
        if typed in self._updates.commands:
            return True
        text = f"{self._preset.name} has no skill or command /{typed}"
        if guess := nearest(typed.rpartition(":")[2], [*self._updates.commands, *self._setup.skills]):
            text += f"; the nearest is /{guess}"
        self._emit(events.warning(text))
        return False

    async def _take_turn(self, text: str) -> None:
        try:
            response = await self._until_the_model_waits(text)
        except RequestError as error:
            self._updates.fail_turn(explained(error))
        else:
            await self._require_question_tool(1)
            if failure := await self._hidden_failure(response):
                self._updates.fail_turn(failure)
            else:
                self._updates.end_turn(response.get("stopReason"))

    async def _until_the_model_waits(self, text: str) -> Json:
        try:
            response = await self._prompt(text)
            while not self._updates.is_broken:
                if denied := self._updates.stopped_by_denial(response):
                    self._emit(events.Notice(f"{self._preset.name} stopped at the denial; it is told to go on."))
                    response = await self._prompt("\n".join(map(_refusal, denied)))
                elif self._async.pending and response.get("stopReason") == "end_turn":
                    response = await self._async.finish_turns()
                    if response["stopReason"] == "end_turn":
                        break
                else:
                    break
            return response
        finally:
            self.client.withdraw_all()

    async def _hidden_failure(self, response: Json) -> str | None:
        if response.get("stopReason") != "end_turn" or not self._updates.is_silent:
            return None
        deadline = time.monotonic() + _LOG_LAG_S  # The agent may log the real cause a moment later.
        while True:
            failure = self._preset.explain_silence(self._setup.environment, self._id)
            if failure != logs.SILENT_TURN or time.monotonic() > deadline:
                return failure
            await asyncio.sleep(0.1)

    async def _prompt(self, text: str) -> Json:
        prompt = {"sessionId": self._id, "prompt": [{"type": "text", "text": text}]}
        try:
            response = await self._handshake.request("session/prompt", prompt)
        finally:
            self.client.withdraw_all(keep_async=True)
            self._recover_results()
        self._updates.add_usage(response.get("usage"))
        return response

    async def _require_question_tool(self, grace_s: float) -> None:
        if self._tool is None:
            return
        with suppress(TimeoutError):
            await asyncio.wait_for(self._tool.listed.wait(), grace_s)
        if not self._tool.listed.is_set():
            raise RunError(
                f"{self._preset.name} did not load askgate's question tool, so it cannot ask anything",
                f"An agent drops MCP servers in a folder that it does not trust. Trust {self._launch.workspace} "
                f"or a folder above it, and allow the server {QUESTION_SERVER!r} in the agent's settings.",
            )

    def _recover_results(self) -> None:
        """Takes from Codex's log the results of its own question tool, which it does not report."""
        self._async.report_answers()
        for call in [call for call in self._updates.calls.values() if call.questions and not call.is_ours]:
            if logged := self._preset.logged_result(self._setup.environment, self._id, call.id):
                self._updates.complete(call.id, logged)

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        gates = {
            "session/request_permission": self.client.request_permission,
            "elicitation/create": self.client.elicit,
        }
        if is_notification:
            self._warn(_unknown_notification(method, params))
        elif method not in gates:
            self._warn(None if method in self._preset.harmless_requests else _unknown_request(method))
            raise RequestError.method_not_found(method)
        try:
            if method in gates:
                self._recover_results()
                return await gates[method](params)
            if method == "session/update":
                if params["update"].get("sessionUpdate") == "tool_call":  # What the model had read comes first.
                    self._async.report_answers()
                self.client.update(params)
        except Exception as error:  # The package would log it and go on, with a hole in the record.
            self._abort(error)
            await asyncio.Future()  # Any reply would be an answer that nobody gave.
        return None

    def _warn(self, text: str | None) -> None:
        if text and text not in self._warnings:
            self._warnings.add(text)
            self._emit(events.warning(f"{self._preset.name} {text}"))


def _refusal(call: AcpCall) -> str:
    reason = f" ({call.denial_message})" if call.denial_message else ""
    return f"Permission for that {call.name} call was denied{reason}. Go on without it."


def _unknown_request(method: str) -> str:
    return f"sent the request {one_line(method)!r}, which askgate does not know and refused; it may have been a gate"


def _unknown_notification(method: str, params: object) -> str | None:
    """A warning for a notification that askgate does not know, where that could hide a gate or a call."""
    match method, params:
        case "session/update", {"update": {"sessionUpdate": kind}} if kind not in _KNOWN_UPDATES:
            what = f"update {one_line(str(kind))!r}"
        case "session/update", _:
            return None
        case _ if _SUSPICIOUS_NAME.search(method) or _SUSPICIOUS_FIELD.search(json.dumps(params)):
            what = f"notification {one_line(method)!r}"
        case _:
            return None
    return f"sent the {what}, which askgate does not know; it may hide a gate or a call"
