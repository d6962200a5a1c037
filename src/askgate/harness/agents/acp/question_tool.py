"""The MCP question tool, for agents whose own questions never reach a client.

It is served inside the run, and the agent reaches it through `relay`.
"""

import asyncio
import json
import socket
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from askgate.gates.question_tool import SUPPLIED_QUESTION_TOOL
from askgate.gates.types import Json, Question
from askgate.gates.wire import questions_from_json
from askgate.harness.agents.acp.presets import QUESTION_SERVER
from askgate.harness.agents.acp.relay_server import serve_to_relay, text_result

AskQuestions = Callable[[tuple[Question, ...]], Awaitable[Json]]


def _object(required: str, **properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": [required]}


_OPTION = _object("label", label={"type": "string"}, description={"type": "string"})
_QUESTION = _object(
    "question",
    question={"type": "string", "description": "The whole question."},
    header={"type": "string", "description": "A title of a word or two."},
    options={"type": "array", "items": _OPTION, "description": "Leave out for an open question."},
    multiSelect={"type": "boolean", "description": "Whether several options may be chosen."},
)
_TOOL = types.Tool(
    name=SUPPLIED_QUESTION_TOOL,
    description=(
        "Ask the user one or more questions and wait for the answers. Use it whenever you need a decision, "
        "a preference or a missing fact, and wherever instructions tell you to use AskUserQuestion."
    ),
    input_schema=_object("questions", questions={"type": "array", "items": _QUESTION, "minItems": 1}),
)


class QuestionTool:
    def __init__(self, ask: AskQuestions, listener: socket.socket, secret: bytes) -> None:
        self.listed = asyncio.Event()  # The agent has seen the tool.
        self._ask = ask
        self._listener = listener
        self._secret = secret
        self._server: Server[Any] = Server(QUESTION_SERVER, on_list_tools=self._list, on_call_tool=self._call)

    async def serve(self) -> asyncio.Server:
        return await serve_to_relay(self._server, self._listener, self._secret)

    async def _list(self, context: object, params: object) -> types.ListToolsResult:
        self.listed.set()
        return types.ListToolsResult(tools=[_TOOL])

    async def _call(self, context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            questions = _checked(params.arguments or {})
        except ValueError as error:
            return text_result(f"Invalid input: {error}.", is_error=True)
        asking = asyncio.ensure_future(self._ask(questions))
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        if asking.cancelled():
            return text_result("The question was withdrawn before the user answered.", is_error=True)
        return text_result(json.dumps(asking.result(), ensure_ascii=False))


def _checked(arguments: Json) -> tuple[Question, ...]:
    questions = questions_from_json(arguments.get("questions"))
    for texts in ([question.text for question in questions], *(question.labels for question in questions)):
        if len(set(texts)) < len(texts) or not all(map(str.strip, texts)):
            raise ValueError("questions, and the labels of one question, must differ and not be empty")
    return questions
