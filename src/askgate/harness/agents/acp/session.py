"""One conversation over the Agent Client Protocol, from the handshake to the last turn."""

import asyncio
import socket
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, NamedTuple

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from askgate import __version__
from askgate.errors import RunError
from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.acp.client import Client
from askgate.harness.agents.acp.presets.preset import QUESTION_SERVER, SILENT_TURN, Environment, Preset
from askgate.harness.agents.acp.skills import invoked_skill, typed_command
from askgate.harness.agents.acp.tool_calls import AcpCall
from askgate.harness.agents.acp.transcript import Transcript
from askgate.harness.agents.acp.wire import Wire
from askgate.harness.agents.protocol import Emit, Launch, as_plain_text
from askgate.support.text import nearest, one_line

HANDSHAKE_S = 90.0
LOADING_S = 20.0
_LOG_LAG_S = 5.0
_AUTH_REQUIRED = -32000
_HELLO = {
    "protocolVersion": PROTOCOL_VERSION,
    "clientInfo": {"name": "askgate", "version": __version__},
    "clientCapabilities": {"elicitation": {"form": {}, "url": {}}, "_meta": {"terminal_output_delta": True}},
}


class Setup(NamedTuple):
    launch: Launch
    preset: Preset
    environment: Environment
    skills: list[str]
    servers: list[Json]  # The MCP servers that come with the session.
    listener: socket.socket | None  # Where the question tool's relay calls in, and with what secret.
    secret: bytes


class Session:
    """Messages are read as plain JSON: agents add fields that the package's models would drop."""

    def __init__(self, setup: Setup, emit: Emit, abort: Callable[[Exception], None]) -> None:
        self._setup = setup
        self._launch, self._preset = setup.launch, setup.preset
        self._emit = emit
        self._abort = abort
        servers = [QUESTION_SERVER, *(server["name"] for server in setup.servers)]
        self._transcript = Transcript(setup.launch, setup.preset, servers, emit)
        self.client = Client(setup.launch, self._transcript, emit)
        self._id = ""
        self._tool = None
        if setup.listener:
            from askgate.harness.agents.acp.question_tool import QuestionTool

            self._tool = QuestionTool(self.client.ask_through_tool, setup.listener, setup.secret)

    async def run(self, wire: Wire, prompts: asyncio.Queue[str]) -> None:
        async with AsyncExitStack() as stack:
            if self._tool:
                stack.callback((await self._tool.serve()).close)
            await wire.open()
            self._connection = await stack.enter_async_context(Connection(self._handle, wire))
            await self._open()
            await self._take_turn(await self._translated(await prompts.get()))
            while True:
                await self._take_turn(as_plain_text(await prompts.get()))

    async def _open(self) -> None:
        try:
            async with asyncio.timeout(HANDSHAKE_S):
                await self._handshake()
        except RequestError as error:
            raise self._login_error(error) or RunError(
                f"{self._preset.name} would not start a session: {_explained(error)}"
            ) from None
        except TimeoutError:
            raise RunError(
                f"{self._preset.name} started no session within {HANDSHAKE_S:.0f} s",
                "Check that its command speaks the Agent Client Protocol, and that it is logged in.",
            ) from None
        if self._preset.question_tool == "harness":  # These connect at once, so no turn need be paid for.
            await self._require_question_tool(LOADING_S)

    async def _handshake(self) -> None:
        request, launch = self._connection.send_request, self._launch
        hello = await request("initialize", _HELLO)
        if (version := hello.get("protocolVersion")) != PROTOCOL_VERSION:
            raise RunError(f"{self._preset.name} speaks version {version} of the protocol, and askgate 1")
        new = await request("session/new", {"cwd": str(launch.workspace), "mcpServers": self._setup.servers})
        self._id = new["sessionId"]
        if self._preset.mode:
            await request("session/set_mode", {"sessionId": self._id, "modeId": self._preset.mode})
        if not launch.offline:
            await self._choose(new, "model", launch.spec.model)
            await self._choose(new, "thought_level", launch.spec.effort)
        default = _setting(new, "model").get("currentValue") or (new.get("models") or {}).get("currentModelId")
        version = (hello.get("agentInfo") or {}).get("version", "")
        model = (None if launch.offline else launch.spec.model) or default or ""
        self._emit(events.SessionStarted(version, model, self._id))

    async def _choose(self, session: Json, category: str, value: str | None) -> None:
        if value is None:
            return
        request, what = self._connection.send_request, "model" if category == "model" else "effort"
        if setting := _setting(session, category):
            offered = [each["value"] for group in setting["options"] for each in group.get("options", [group])]
            if value not in offered:
                raise RunError(
                    f"{self._preset.name} offers no {what} {value!r}", f"The nearest is {nearest(value, offered)!r}."
                )
            choice = {"sessionId": self._id, "configId": setting["id"], "value": value}
            await request("session/set_config_option", choice)
        elif category == "model" and session.get("models"):
            await request("session/set_model", {"sessionId": self._id, "modelId": value})
        else:
            raise RunError(f"a choice of {what} is not available on {self._preset.name}", "Leave it out.")

    async def _translated(self, prompt: str) -> str:
        """`prompt` with a leading `/plugin:skill` put the way that this agent loads a skill."""
        if not (invoked := invoked_skill(prompt, self._setup.skills)):
            return prompt if await self._is_own_command(prompt) else as_plain_text(prompt)
        skill, rest = invoked
        opening = self._preset.skill_prompt.format(skill=skill)
        # Sent too early, a command gets a polite "unknown command" and a turn that looks like a success.
        if opening.startswith("/") and not await self.client.until(
            lambda: opening[1:] in self._transcript.commands, LOADING_S
        ):
            hint = "Check `name` and `description` in its SKILL.md."
            raise RunError(f"{self._preset.name} did not load the skill {skill!r}", hint)
        return opening + rest

    async def _is_own_command(self, prompt: str) -> bool:
        if not (typed := typed_command(prompt)):
            return False
        await self.client.until(lambda: self._transcript.commands, LOADING_S)
        if typed in self._transcript.commands:
            return True
        text = f"{self._preset.name} has no skill or command /{typed}"
        if guess := nearest(typed.rpartition(":")[2], [*self._transcript.commands, *self._setup.skills]):
            text += f"; the nearest is /{guess}"
        self._emit(events.Notice(text, is_warning=True))
        return False

    async def _take_turn(self, text: str) -> None:
        try:
            response = await self._prompt(text)
            while denied := self._transcript.stopped_by_denial(response):
                self._emit(events.Notice(f"{self._preset.name} stopped at the denial; it is told to go on."))
                response = await self._prompt("\n".join(map(_refusal, denied)))
        except RequestError as error:
            if login_error := self._login_error(error):
                raise login_error from None
            self._transcript.fail_turn(_explained(error))
        else:
            await self._require_question_tool(1)
            if failure := await self._hidden_failure(response):
                self._transcript.fail_turn(failure)
            else:
                self._transcript.end_turn(response.get("stopReason"))

    async def _hidden_failure(self, response: Json) -> str | None:
        if response.get("stopReason") != "end_turn" or not self._transcript.is_silent:
            return None
        deadline = time.monotonic() + _LOG_LAG_S  # The agent may log the real cause a moment later.
        while True:
            failure = self._preset.explain_silence(self._setup.environment, self._id)
            if failure != SILENT_TURN or time.monotonic() > deadline:
                return failure
            await asyncio.sleep(0.1)

    async def _prompt(self, text: str) -> Json:
        prompt = {"sessionId": self._id, "prompt": [{"type": "text", "text": text}]}
        try:
            response: Json = await self._connection.send_request("session/prompt", prompt)
        finally:
            self.client.withdraw_all()
            self._recover_results()
        self._transcript.count(response.get("usage"))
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
        """Codex reports no result for its own question tool, but writes one in its log."""
        for call in [call for call in self._transcript.calls.values() if call.questions and not call.is_ours]:
            if logged := self._preset.logged_result(self._setup.environment, self._id, call.id):
                result = {"toolCallId": call.id, "status": "completed", "rawOutput": logged}
                self._transcript.read(result | {"sessionUpdate": "tool_call_update"})

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        gates = {
            "session/request_permission": self.client.request_permission,
            "elicitation/create": self.client.elicit,
        }
        if method not in gates and not is_notification:
            raise RequestError.method_not_found(method)
        try:
            if method in gates:
                self._recover_results()
                return await gates[method](params)
            if method == "session/update":
                self.client.update(params)
        except Exception as error:  # The package would log it and go on, with a hole in the record.
            self._abort(error)
            await asyncio.Future()  # Any reply would be an answer that nobody gave.
        return None

    def _login_error(self, error: RequestError) -> RunError | None:
        if error.code != _AUTH_REQUIRED:
            return None
        return RunError(f"{self._preset.name} is not logged in: {_explained(error)}", self._preset.login_hint)


def _refusal(call: AcpCall) -> str:
    reason = f" ({call.denial_message})" if call.denial_message else ""
    return f"Permission for that {call.name} call was denied{reason}. Go on without it."


def _setting(session: Json, category: str) -> Json:
    return next((each for each in session.get("configOptions") or () if each.get("category") == category), {})


def _explained(error: RequestError) -> str:
    data = error.data
    detail = data.get("details") or data.get("message") if isinstance(data, dict) else data
    return one_line(f"{error}: {detail}" if detail and str(detail) not in str(error) else str(error), 1000)
