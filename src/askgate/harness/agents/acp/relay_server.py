"""Our end of `relay`: an MCP server that lives inside the run."""

import asyncio
import hmac
import socket
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from typing import Any, cast

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from askgate.harness.agents.protocol import MAX_LINE_BYTES


async def serve_to_relay(server: "Server[Any]", listener: socket.socket, secret: bytes) -> asyncio.Server:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A relay that breaks off fails the agent's call, and the agent reports that.
        with closing(writer), suppress(Exception, asyncio.CancelledError):
            if hmac.compare_digest(await reader.readline(), secret + b"\n"):
                lines = cast(Any, _TextLines(reader, writer))
                async with stdio_server(lines, lines) as (incoming, outgoing):
                    await server.run(incoming, outgoing, server.create_initialization_options())

    return await asyncio.start_server(converse, sock=listener, limit=MAX_LINE_BYTES)


def text_result(text: str, *, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)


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
