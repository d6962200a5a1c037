"""Opening a session: the greeting, a login if the agent needs one, and the choice of mode and model."""

import asyncio
from contextlib import suppress

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from askgate import __version__
from askgate.errors import RunError
from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.acp.presets import Preset
from askgate.harness.agents.protocol import Launch
from askgate.support.text import nearest, one_line

HANDSHAKE_S = 90.0
_LOGIN_S = 20.0  # A login that takes longer is waiting for a person.
_AUTH_REQUIRED = -32000
_HELLO = {
    "protocolVersion": PROTOCOL_VERSION,
    "clientInfo": {"name": "askgate", "version": __version__},
    "clientCapabilities": {"elicitation": {"form": {}, "url": {}}, "_meta": {"terminal_output_delta": True}},
}


class Handshake:
    def __init__(self, connection: Connection, launch: Launch, preset: Preset) -> None:
        self._connection, self._launch, self._preset = connection, launch, preset
        self._untried_logins: list[str] = []

    async def open(self, servers: list[Json]) -> events.SessionStarted:
        try:
            async with asyncio.timeout(HANDSHAKE_S):
                return await self._open(servers)
        except RequestError as error:
            raise RunError(f"{self._preset.name} would not start a session: {explained(error)}") from None
        except TimeoutError:
            raise RunError(
                f"{self._preset.name} started no session within {HANDSHAKE_S:.0f} s",
                "Check that its command speaks the Agent Client Protocol, and that it is logged in.",
            ) from None

    async def request(self, method: str, params: Json) -> Json:
        """The response to a request. If the agent needs a login first, each that it has advertised is tried."""
        while True:
            try:
                response: Json = await self._connection.send_request(method, params)
                return response
            except RequestError as error:
                if error.code != _AUTH_REQUIRED:
                    raise
                if not await self._log_in():
                    message = f"{self._preset.name} is not logged in: {explained(error)}"
                    raise RunError(message, self._preset.login_hint) from None

    async def _log_in(self) -> bool:
        while self._untried_logins:
            with suppress(RequestError, TimeoutError):
                async with asyncio.timeout(_LOGIN_S):
                    await self._connection.send_request("authenticate", {"methodId": self._untried_logins.pop(0)})
                return True
        return False

    async def _open(self, servers: list[Json]) -> events.SessionStarted:
        launch, preset = self._launch, self._preset
        hello = await self.request("initialize", _HELLO)
        if (version := hello.get("protocolVersion")) != PROTOCOL_VERSION:
            raise RunError(f"{preset.name} speaks version {version} of the protocol, and askgate 1")
        if preset.takes_login:
            self._untried_logins = [each["id"] for each in hello.get("authMethods") or () if not _needs_terminal(each)]
        new = await self.request("session/new", {"cwd": str(launch.workspace), "mcpServers": servers})
        if preset.mode:
            await self.request("session/set_mode", {"sessionId": new["sessionId"], "modeId": preset.mode})
        if not launch.offline:
            await self._choose(new, "model", launch.spec.model)
            await self._choose(new, "thought_level", launch.spec.effort)
        default = _setting(new, "model").get("currentValue") or (new.get("models") or {}).get("currentModelId")
        version = (hello.get("agentInfo") or {}).get("version", "")
        model = (None if launch.offline else launch.spec.model) or default or ""
        return events.SessionStarted(version, model, new["sessionId"])

    async def _choose(self, session: Json, category: str, value: str | None) -> None:
        if value is None:
            return
        what = "model" if category == "model" else "effort"
        if setting := _setting(session, category):
            offered = [each["value"] for group in setting["options"] for each in group.get("options", [group])]
            if value not in offered:
                raise RunError(
                    f"{self._preset.name} offers no {what} {value!r}", f"The nearest is {nearest(value, offered)!r}."
                )
            choice = {"sessionId": session["sessionId"], "configId": setting["id"], "value": value}
            await self.request("session/set_config_option", choice)
        elif category == "model" and session.get("models"):
            await self.request("session/set_model", {"sessionId": session["sessionId"], "modelId": value})
        else:
            raise RunError(f"a choice of {what} is not available on {self._preset.name}", "Leave it out.")


def explained(error: RequestError) -> str:
    data = error.data
    detail = data.get("details") or data.get("message") if isinstance(data, dict) else data
    return one_line(f"{error}: {detail}" if detail and str(detail) not in str(error) else str(error), 1000)


def _needs_terminal(login: Json) -> bool:
    meta = login.get("_meta") or {}
    return "terminal" in (login.get("type"), meta.get("type")) or "terminal-auth" in meta


def _setting(session: Json, category: str) -> Json:
    return next((each for each in session.get("configOptions") or () if each.get("category") == category), {})
