"""A scenario, and its form as plain data. Nothing here reads YAML, so a replay starts quickly."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from askgate.errors import UsageError
from askgate.harness.agents.factory import CLAUDE
from askgate.harness.assertions import foreign
from askgate.harness.assertions.assertion import Assertion, read_assertion
from askgate.harness.scenarios.layout import (
    FolderKeys,
    McpKeys,
    OnUnanswered,
    PluginKeys,
    ScenarioKeys,
    SessionKeys,
    SkillKeys,
)
from askgate.harness.spec import Folder, RunSpec

_ALLOW_STALL = Assertion("allow_stall", True)


class Scenario(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    path: Path | None = None
    spec: RunSpec
    on_unanswered: OnUnanswered | None = None
    intent: str | None = None
    assertions: list[Assertion] = []
    notices: list[str] = []  # What a person should hear once, such as keys that were ignored.

    @property
    def source(self) -> str:
        return str(self.path or self.name)

    @property
    def spends_tokens(self) -> bool:
        judged = any(assertion.key == "semantic_matches" for assertion in self.assertions)
        return self.spec.model_script is None or self.on_unanswered == "llm" or judged

    def with_spec(self, **changes: Any) -> "Scenario":
        return msgspec.structs.replace(self, spec=msgspec.structs.replace(self.spec, **changes))

    def capped(self, usd: float) -> "Scenario":
        """The same, but allowed to spend no more than this."""
        return self.with_spec(max_budget_usd=min(usd, self.spec.max_budget_usd or usd))


def build_scenario(
    keys: ScenarioKeys, session: SessionKeys, assertions: list[Assertion], base: Path, session_base: Path
) -> Scenario:
    """The session's paths are relative to `session_base`, and the others to `base`."""
    locate = partial(absolute, session_base)
    folders = [FolderKeys(folder) if isinstance(folder, str) else folder for folder in session.folders]
    named = session.plugins or PluginKeys()
    plugins = named.local_plugins + named.remote_plugins + (session.skills or SkillKeys()).local
    spec = RunSpec(
        name=keys.name or "scenario",
        prompt=keys.prompt,
        plugins=list(dict.fromkeys(map(locate, plugins))),
        uploads=list(map(locate, session.uploads)),
        folders=[Folder(locate(folder.source), read_only=folder.mode == "r") for folder in folders],
        mcp_config=locate(session.mcp.config) if session.mcp and session.mcp.config else None,
        agent=keys.agent,
        agent_cmd=keys.agent_cmd,
        model=session.model,
        model_script=keys.model_script and absolute(base, keys.model_script),
        effort=session.effort,
        max_turns=session.agent_max_turns,
        max_budget_usd=keys.max_budget_usd,
        timeout_ms=keys.timeout_ms,
        permission_mode=session.permission_mode,
        ask_permissions=keys.permissions == "ask",
        rules=keys.answers,
        max_replies=keys.max_replies,
        allow_stall=_ALLOW_STALL in assertions,
        clarify=keys.clarify or any(assertion.key == "clarify_clean" for assertion in assertions),
    )
    return Scenario(
        name=spec.name, spec=spec, on_unanswered=keys.on_unanswered, intent=keys.intent, assertions=assertions
    )


def absolute(base: Path, location: str) -> str:
    return os.path.abspath(base / os.path.expanduser(location))


def scenario_to_data(scenario: Scenario, base: Path) -> dict[str, Any]:
    """As a scenario file in the folder `base` would hold it."""
    spec = scenario.spec
    waivers = [_ALLOW_STALL] if spec.allow_stall and _ALLOW_STALL not in scenario.assertions else []
    session = _session_keys(spec, base)
    keys = ScenarioKeys(
        name=scenario.name,
        prompt=spec.prompt,
        session=None if session == SessionKeys() else session,
        agent=CLAUDE if spec.agent_cmd else spec.agent,
        agent_cmd=spec.agent_cmd,
        model_script=spec.model_script and os.path.relpath(spec.model_script, base),
        timeout_ms=spec.timeout_ms,
        max_budget_usd=spec.max_budget_usd,
        max_replies=spec.max_replies,
        permissions="ask" if spec.ask_permissions else "policy",
        clarify=spec.clarify,
        answers=spec.rules,
        on_unanswered=scenario.on_unanswered,
        intent=scenario.intent,
        assertions=[assertion.as_data() for assertion in scenario.assertions + waivers],
    )
    data: dict[str, Any] = msgspec.to_builtins(keys)
    return _without_defaults(data, ScenarioKeys(prompt=""))


def scenario_from_data(
    data: dict[str, Any], base: Path, source: str, hint: str = "Record it again, or upgrade askgate."
) -> Scenario:
    """The inverse of `scenario_to_data`. It does not check that paths exist."""
    try:
        keys = msgspec.convert(data, ScenarioKeys)
    except msgspec.ValidationError as error:
        raise _invalid(source, f"its scenario is invalid: {error}", hint) from None
    if isinstance(keys.session, str):
        raise _invalid(source, "its scenario names a session file", "Record it again.")
    return build_scenario(
        keys, keys.session or SessionKeys(), assertions_from_data(keys.assertions, source), base, base
    )


def assertions_from_data(items: list[Any], source: str) -> list[Assertion]:
    if not isinstance(items, list | tuple) or not all(isinstance(item, dict) for item in items):
        raise _invalid(source, "`assert` is not a list of maps", "For example: - result: success")
    return [
        read_assertion(key, partial(msgspec.convert, value), partial(_invalid, source))
        for item in items
        for key, value in item.items()
        if key not in foreign.IGNORED_WAIVERS and not (key == "expect_denied" and value == [])
    ]


def _invalid(source: str, message: str, hint: str) -> UsageError:
    return UsageError(f"{source}: {message}", hint)


def _session_keys(spec: RunSpec, base: Path) -> SessionKeys:
    relative = partial(os.path.relpath, start=base)
    loaded = [relative(plugin) for plugin in spec.plugins]
    bare_skills = all(os.path.isfile(os.path.join(plugin, "SKILL.md")) for plugin in spec.plugins)
    return SessionKeys(
        model=spec.model,
        effort=spec.effort,
        agent_max_turns=spec.max_turns,
        permission_mode=spec.permission_mode,
        uploads=[relative(upload) for upload in spec.uploads],
        folders=[FolderKeys(relative(folder.source), "r" if folder.read_only else "rw") for folder in spec.folders],
        plugins=None if bare_skills else PluginKeys(loaded),
        skills=SkillKeys(loaded) if loaded and bare_skills else None,
        mcp=McpKeys(relative(spec.mcp_config)) if spec.mcp_config else None,
    )


def _without_defaults(data: dict[str, Any], defaults: msgspec.Struct) -> dict[str, Any]:
    """msgspec only leaves out a value that is the default itself, and text read from a file never is."""
    kept = {key: value for key, value in data.items() if value != getattr(defaults, key, None)}
    if "session" in kept:
        kept["session"] = _without_defaults(kept["session"], SessionKeys())
    return kept
