"""Serving a run's mocks. They live in askgate's process, since the agent must not read their files."""

import asyncio
import json
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from askgate.errors import RunError, UsageError
from askgate.gates.types import Json
from askgate.harness.agents.acp import relay
from askgate.harness.agents.acp.relay_server import serve_to_relay, text_result
from askgate.harness.mocks.definitions import Mock, load_mocks
from askgate.harness.mocks.replies import Responder
from askgate.harness.spec import RunSpec
from askgate.llm.model import model_for
from askgate.llm.spending import Account
from askgate.support.files import read_text, write_atomic

_CALLS_PER_TURN = 4
_USUAL_TURNS = 10


class MockServers:
    def __init__(self, spec: RunSpec, account: Account) -> None:
        self.mocks = load_mocks(spec.mocks)
        model = model_for("mocks", spec.judge_model, spec.judge_url)
        self._responder = Responder(model, account, _CALLS_PER_TURN * (spec.max_turns or _USUAL_TURNS))
        self.abort_reason: str | None = None
        self.fault: RunError | None = None
        self._own_config = spec.mcp_config

    @contextmanager
    def serving(self, private_dir: Path) -> Iterator[Path]:
        """The path of an MCP config with these servers and the run's own, which are served inside the block."""
        servers, listeners, secret = self._own_servers(), {}, secrets.token_hex(16).encode()
        for number, name in enumerate(dict.fromkeys(mock.server for mock in self.mocks)):
            listeners[name] = socket.create_server(("127.0.0.1", 0))
            address = private_dir / f"mock-{number}"
            write_atomic(address, b"%d %s" % (listeners[name].getsockname()[1], secret), mode=0o600)
            servers[name] = {"command": sys.executable, "args": ["-IS", relay.__file__, str(address)]}
        config = private_dir / "mcp.json"
        write_atomic(config, json.dumps({"mcpServers": servers}), mode=0o600)
        stop, stopped = socket.socketpair()
        with stop:  # Closing it ends the thread.
            Thread(target=asyncio.run, args=(self._serve(listeners, secret, stopped),), daemon=True).start()
            yield config

    def _own_servers(self) -> Json:
        try:
            return dict(json.loads(read_text(self._own_config))["mcpServers"]) if self._own_config else {}
        except (ValueError, LookupError, TypeError):
            raise UsageError(f"{self._own_config} is no MCP config", 'The form is {"mcpServers": {...}}.') from None

    async def _serve(self, listeners: dict[str, socket.socket], secret: bytes, stopped: socket.socket) -> None:
        servers = [await serve_to_relay(self._server(name), listener, secret) for name, listener in listeners.items()]
        with stopped:
            stopped.setblocking(False)
            await asyncio.get_running_loop().sock_recv(stopped, 1)
        for server in servers:
            server.close()

    def _server(self, name: str) -> "Server[Any]":
        mocks = {mock.tool.name: mock for mock in self.mocks if mock.server == name}

        async def list_tools(context: object, params: object) -> types.ListToolsResult:
            listed = (mock.tool for mock in mocks.values())
            return types.ListToolsResult(
                tools=[types.Tool(name=t.name, description=t.description, input_schema=t.input_schema) for t in listed]
            )

        async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
            return self._call(mocks[params.name], params.arguments or {})

        return Server(name, on_list_tools=list_tools, on_call_tool=call_tool)

    def _call(self, mock: Mock, arguments: Json) -> types.CallToolResult:
        """The mock's result. It blocks, so that calls are answered in turn and each sees the earlier ones."""
        try:
            reply = self._responder.reply(mock, arguments)
        except RunError as error:
            self.fault = type(error)(f"the mock {mock.full_name} failed: {error.message}", error.hint)
            return text_result("The server failed.", is_error=True)
        if reply.kind == "abort":
            self.abort_reason = self.abort_reason or f"the mock {mock.full_name} ended the run: {reply.text}"
        return text_result(reply.text, is_error=reply.kind != "ok")
