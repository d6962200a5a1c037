"""JSON-RPC lines over the agent's pipes, as a transport for the `acp` package.

The package's own has no limit on a line, and does not tell when the stream ends.
"""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import suppress

from askgate.gates.types import Json
from askgate.harness.agents.protocol import MAX_LINE_BYTES
from askgate.support.files import MIB
from askgate.support.process_tree import ProcessTree


class Wire:
    def __init__(self, tree: ProcessTree, on_end: Callable[[str | None], None]) -> None:
        """`on_end` is given the reason, or None if the agent closed its output."""
        self.last_stray_line = ""  # It may tell why a program did not speak the protocol.
        self._stdout = tree.stdout
        self._stdin = os.fdopen(os.dup(tree.stdin.fileno()), "wb", buffering=0)  # The tree closes its own.
        self._on_end = on_end

    async def open(self) -> None:
        loop = asyncio.get_running_loop()
        self._reader = asyncio.StreamReader(MAX_LINE_BYTES)
        protocol = asyncio.StreamReaderProtocol(self._reader)
        self._incoming, _ = await loop.connect_read_pipe(lambda: protocol, self._stdout)
        self._outgoing, _ = await loop.connect_write_pipe(asyncio.Protocol, self._stdin)

    async def send(self, message: Json) -> None:
        if not self._outgoing.is_closing():  # An agent that is gone is reported by `receive`.
            self._outgoing.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Json | None:
        try:
            while line := await self._reader.readline():
                with suppress(ValueError, RecursionError):
                    if isinstance(message := json.loads(line), dict):
                        return message
                self.last_stray_line = line[:600].decode("utf-8", "replace").strip() or self.last_stray_line
            self._on_end(None)
        except ValueError:
            self._on_end(f"a line from the agent passes the limit of {MAX_LINE_BYTES // MIB} MiB")
        return None

    async def close(self) -> None:
        self._incoming.close()
        self._outgoing.close()
