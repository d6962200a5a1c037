"""The client's side of a session: each request from the agent becomes a gate, and waits for its answer."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from askgate.errors import RunError
from askgate.gates.types import (
    WEB_FETCH,
    Answer,
    ElicitAnswer,
    ElicitGate,
    Gate,
    Json,
    PermissionAnswer,
    PermissionGate,
    Question,
    QuestionAnswer,
    QuestionGate,
)
from askgate.gates.wire import gate_to_json
from askgate.harness import events
from askgate.harness.agents.acp import questions
from askgate.harness.agents.acp.questions import CANCELLED, QuestionRequest, questions_in, selected
from askgate.harness.agents.acp.tool_calls import FINISHED, AcpCall
from askgate.harness.agents.acp.updates import CodexSubagents, UpdateReader
from askgate.harness.agents.protocol import Emit, Launch, fetched_host
from askgate.support.text import one_line

# An agent can send a request a moment before the update that tells what the call is.
_UPDATE_LAG_S = 10.0
_INPUT_LAG_S = 2.0  # Shorter, because a call with no input at all always waits this long.


class Client:
    """The handler of an agent's requests, all on one event loop. A request whose gate is withdrawn is cancelled."""

    def __init__(self, launch: Launch, updates: UpdateReader, emit: Emit) -> None:
        self._launch = launch
        self._updates = updates
        self._emit = emit
        self._open: dict[str, tuple[asyncio.Future[Answer], AcpCall | None]] = {}
        self._gate_ids = (f"gate-{number}" for number in count(1))
        self._async_ids = (f"async-question-{number}" for number in count(1))
        self._subagents = CodexSubagents()
        self._updated = asyncio.Event()
        self._granted_hosts: set[str] = set()

    def update(self, params: Json) -> None:
        if (update := self._subagents.translate(params["update"])) is None:
            return
        for gate_id, (_, call) in list(self._open.items()):
            # The agent gave up waiting. That comes before the result, which may show that the model went on.
            if call and update.get("toolCallId") == call.id and update.get("status") in FINISHED:
                self._withdraw(gate_id)
        self._updates.read(update)
        self._updated.set()

    def answer(self, gate_id: str, answer: Answer) -> None:
        if gate_id in self._open and not (future := self._open.pop(gate_id)[0]).done():
            future.set_result(answer)

    @property
    def has_open_gates(self) -> bool:
        return bool(self._open)

    def withdraw_all(self, *, keep_async: bool = False) -> None:
        for gate_id, (_, call) in list(self._open.items()):
            if not (keep_async and call and call.is_async):
                self._withdraw(gate_id)

    async def request_permission(self, params: Json) -> Json:
        if not params["toolCall"].keys() & {"kind", "rawInput"}:
            await self._until_reported(params["toolCall"]["toolCallId"])
        call, options = self._updates.requested_call(params["toolCall"]), params["options"]
        call.gated = True
        if call.is_ours:
            return self._decide(options, allow=True)
        await self.until(lambda: call.raw_input != {} or call.status != "pending", _INPUT_LAG_S)
        if asked := questions.asked_in_permission(call, options):
            return await self._ask(asked, call)
        host = fetched_host(call.input) if call.name == WEB_FETCH else None
        must_ask = self._launch.must_ask
        if host in self._granted_hosts and not (must_ask and must_ask(call.name, call.input)):
            return self._decide(options, allow=True)
        gate = PermissionGate(next(self._gate_ids), call.name, call.input)
        for question in (each for other in self._updates.unread for each in other.questions or ()):
            early = f"the model called {call.name} before it had read the answer to: {one_line(question.text)}"
            self._emit(events.warning(early))
        answer = await self._wait_at(gate, call)
        assert isinstance(answer, PermissionAnswer)
        if answer.allow and answer.updated_input not in (None, gate.input):
            raise RunError(
                f"the reply changes the input of {gate.tool}, which this agent's protocol cannot carry",
                "Allow or deny the call as it stands.",
            )
        if host and answer.allow and answer.grant == "domain":
            self._granted_hosts.add(host)
        if not answer.allow:
            call.denial_message = answer.message
            self._updates.denied.append(call)
        return self._decide(options, allow=answer.allow)

    async def elicit(self, params: Json) -> Json:
        if (params.get("_meta") or {}).get("codex", {}).get("delivery") == "async":
            return await self._ask_async(params)
        call_id = params.get("toolCallId")
        if call_id and "codex" not in (params.get("_meta") or ()):  # Codex never reports its own questions.
            await self._until_reported(call_id)
        call = self._updates.call({"toolCallId": call_id}) if call_id else None
        if call and (asked := questions.asked_in_form(call, params)):
            return await self._ask(asked, call)
        server = call.mcp_tool[0] if call and call.mcp_tool else "agent"
        schema = params.get("requestedSchema") or {}
        gate = ElicitGate(next(self._gate_ids), server, params.get("message", ""), schema, params.get("url"))
        answer = await self._wait_at(gate, call)
        assert isinstance(answer, ElicitAnswer)
        return {"action": answer.action} | ({} if answer.content is None else {"content": answer.content})

    async def ask_through_tool(self, asked: tuple[Question, ...]) -> Json:
        """The reply to a call of askgate's MCP tool. That has no id, so the agent's report of it has to be found."""

        def unclaimed() -> list[AcpCall]:
            return [call for call in self._updates.calls.values() if call.is_ours and not call.questions]

        def matching() -> list[AcpCall]:
            same = [call for call in unclaimed() if questions_in(call.input) == asked]
            return same or [call for call in unclaimed() if call.raw_input is None]

        await self.until(matching)
        call = next(iter(matching() or unclaimed()), None)
        return await self._ask(QuestionRequest(asked, lambda answer: {"answers": answer.joined()}), call)

    async def _ask_async(self, params: Json) -> Json:
        if not (asked := questions.asked_in_form(None, params)):
            raise RunError("the agent asked the same question twice in one call, so its answers cannot be told apart")
        return await self._ask(asked, self._updates.async_call(next(self._async_ids), asked.questions[0].text))

    async def _ask(self, asked: QuestionRequest, call: AcpCall | None) -> Json:
        if call:
            call.questions, call.answer_keys = asked.questions, asked.keys
            if call.raw_input is None:
                call.raw_input = {"questions": gate_to_json(QuestionGate("", asked.questions))["questions"]}
        answer = await self._wait_at(QuestionGate(next(self._gate_ids), asked.questions), call)
        assert isinstance(answer, QuestionAnswer)
        if not asked.takes_own_words and any(p.own_words for picks in answer.picks.values() for p in picks):
            self._emit(events.Notice("This agent takes only the options that it offers, not free text."))
        return asked.reply(answer)

    async def _wait_at(self, gate: Gate, call: AcpCall | None) -> Answer:
        self._updates.flush()
        if call:
            self._updates.announce(call)
        future: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._open[gate.id] = (future, call)
        shows_answer = call and (call.parent is None or call.questions)  # A sub-agent's results go unreported.
        self._emit(events.GateOpened(gate_to_json(gate), call.id if call and shows_answer else None))
        try:
            return await future
        finally:
            self._withdraw(gate.id)

    def _withdraw(self, gate_id: str) -> None:
        if gate_id in self._open:
            self._open.pop(gate_id)[0].cancel()
            self._emit(events.GateWithdrawn(gate_id))

    def _decide(self, options: list[Json], *, allow: bool) -> Json:
        by_kind = {option["kind"]: option for option in reversed(options)}
        if not allow:
            return selected(by_kind["reject_once"]) if "reject_once" in by_kind else CANCELLED
        if "allow_once" not in by_kind:
            raise RunError(
                "the agent offers no way to allow just this one call",
                "Deny the call, or allow the tool in the agent's own settings.",
            )
        return selected(by_kind["allow_once"])

    async def _until_reported(self, call_id: str) -> None:
        await self.until(lambda: call_id in self._updates.calls or self._updates.subagent)

    async def until(self, condition: Callable[[], object], seconds: float = _UPDATE_LAG_S) -> bool:
        """Wait for an update that makes `condition` true, and tell whether one did."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._updated.clear()
                    await self._updated.wait()
        return bool(condition())
