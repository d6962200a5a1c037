"""The MCP question tool, for agents whose own questions never reach a client.

It is served inside the run, and the agent reaches it through `relay`.
"""

import asyncio
import hmac
import json
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import closing, suppress
from typing import Any, cast

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from askgate.gates.tool_results import SUPPLIED_QUESTION_TOOL
from askgate.gates.types import Json, Question
from askgate.gates.wire import questions_from_json
from askgate.harness.agents.acp.presets.preset import QUESTION_SERVER
from askgate.harness.agents.protocol import MAX_LINE_BYTES

Ask = Callable[[tuple[Question, ...]], Awaitable[Json]]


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
    def __init__(self, ask: Ask, listener: socket.socket, secret: bytes) -> None:
        self.listed = asyncio.Event()  # The agent has seen the tool.
        self._ask = ask
        self._listener = listener
        self._secret = secret
        self._server: Server[Any] = Server(QUESTION_SERVER, on_list_tools=self._list, on_call_tool=self._call)

    async def serve(self) -> asyncio.Server:
        return await asyncio.start_server(self._converse, sock=self._listener, limit=MAX_LINE_BYTES)

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A relay that breaks off fails the agent's call, and the agent reports that.
        with closing(writer), suppress(Exception, asyncio.CancelledError):
            if hmac.compare_digest(await reader.readline(), self._secret + b"\n"):
                lines = cast(Any, _TextLines(reader, writer))
                async with stdio_server(lines, lines) as (incoming, outgoing):
                    await self._server.run(incoming, outgoing, self._server.create_initialization_options())

    async def _list(self, context: object, params: object) -> types.ListToolsResult:
        self.listed.set()
        return types.ListToolsResult(tools=[_TOOL])

    async def _call(self, context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            questions = _checked(params.arguments or {})
        except ValueError as error:
            return _result(f"Invalid input: {error}.", is_error=True)
        asking = asyncio.ensure_future(self._ask(questions))
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        if asking.cancelled():
            return _result("The question was withdrawn before the user answered.", is_error=True)
        return _result(json.dumps(asking.result(), ensure_ascii=False))


class _TextLines:
    """A socket as the text file that the MCP package's stdio transport reads and writes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._reader:
            yield line.decode("utf-8", "replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())

    async def flush(self) -> None:
        await self._writer.drain()


def _checked(arguments: Json) -> tuple[Question, ...]:
    questions = questions_from_json(arguments.get("questions"))
    for texts in ([question.text for question in questions], *(question.labels for question in questions)):
        if len(set(texts)) < len(texts) or not all(map(str.strip, texts)):
            raise ValueError("questions, and the labels of one question, must differ and not be empty")
    return questions


def _result(text: str, *, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)
