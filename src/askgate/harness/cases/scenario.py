"""A scenario, and its form as plain data. Nothing here reads YAML, so a replay starts quickly."""

from collections.abc import Mapping
from functools import partial, reduce
from pathlib import Path
from typing import Any

import msgspec

from askgate.errors import UsageError
from askgate.harness.cases.layout import Keys, OnUnanswered, OwnKeys, ScenarioKeys, SessionKeys
from askgate.harness.checks import foreign
from askgate.harness.checks.assertion import Assertion, read_assertion
from askgate.harness.checks.graders import reads
from askgate.harness.checks.skills import Trigger
from askgate.harness.plugins import is_skill
from askgate.harness.spec import OPTIONS, RunSpec

_ALLOW_STALL = Assertion("allow_stall", True)
MAY_END_ON_QUESTION = Assertion("ends_on_question", "allowed")


class Scenario(msgspec.Struct, frozen=True, kw_only=True):
    path: Path | None = None
    spec: RunSpec
    on_unanswered: OnUnanswered | None = None
    intent: str | None = None
    assertions: list[Assertion] = []
    notices: list[str] = []  # What a person should hear once, such as keys that were ignored.

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def source(self) -> str:
        return str(self.path or self.name)

    @property
    def spends_tokens(self) -> bool:
        """Whether a real model may be called: for the agent, the decider, a judge, the simulated user or a mock."""
        from askgate.harness.mocks.definitions import load_mocks

        spec = self.spec
        return (
            spec.model_script is None
            or self.on_unanswered == "llm"
            or any(assertion.kind.spends_tokens for assertion in self.assertions)
            or (spec.user is not None and spec.user.needs_a_model)
            or any(mock.keys.type == "agent" for mock in load_mocks(spec.mocks))
        )

    @property
    def only_trigger(self) -> Trigger | None:
        """Its one check, if that is whether a skill loads. Nothing after the load can then change the result."""
        checks = [one.value for one in self.assertions if one != MAY_END_ON_QUESTION]
        return checks[0] if len(checks) == 1 and isinstance(checks[0], Trigger) else None

    def with_spec(self, **changes: Any) -> "Scenario":
        return msgspec.structs.replace(self, spec=msgspec.structs.replace(self.spec, **changes))

    def overridden(self, given: Mapping[str, Any]) -> "Scenario":
        return msgspec.structs.replace(self, spec=self.spec.overridden(given))

    def asserting(self, assertions: list[Assertion]) -> "Scenario":
        """With these assertions, and with the options that they need."""
        needed = {name: True for assertion in assertions if assertion.value for name in assertion.kind.turns_on}
        if any(reads(assertion.value) == "trace" for assertion in assertions):
            needed["keep_trace"] = True
        return msgspec.structs.replace(self.overridden(needed), assertions=assertions)


def build_scenario(
    keys: OwnKeys, session: Keys, assertions: list[Assertion], base: Path, session_base: Path
) -> Scenario:
    """The session's paths are relative to `session_base`, and the others to `base`."""
    values: dict[str, Any] = {}
    for option in OPTIONS:
        for key in filter(None, (option.key, *option.other_keys)):
            holder, folder = (session, session_base) if key.startswith("session.") else (keys, base)
            if (written := holder.at(key.removeprefix("session."))) is not None:
                value = option.read(written, folder)
                values[option.field] = values.get(option.field, []) + value if option.is_list else value
    spec = RunSpec(name=keys.name or "scenario", prompt=keys.prompt).overridden(values)
    if keys.ends_on_question is not None:
        assertions = [*assertions, Assertion("ends_on_question", keys.ends_on_question)]
    return Scenario(spec=spec, on_unanswered=keys.on_unanswered, intent=keys.intent).asserting(assertions)


def scenario_to_data(scenario: Scenario, base: Path) -> dict[str, Any]:
    """As a scenario file in the folder `base` would hold it."""
    spec = scenario.spec
    data: dict[str, Any] = {"name": spec.name, "prompt": spec.prompt}
    bare_skills = all(map(is_skill, spec.plugins))
    for option in OPTIONS:
        if option.key and (value := getattr(spec, option.field)) != option.default:
            key = "session.skills.local" if option.field == "plugins" and bare_skills else option.key
            *levels, last = key.split(".")
            reduce(lambda parent, level: parent.setdefault(level, {}), levels, data)[last] = option.write(value, base)
    is_waived = any(one.value and "allow_stall" in one.kind.turns_on for one in scenario.assertions)
    waivers = [_ALLOW_STALL] if spec.allow_stall and not is_waived else []
    assertions = [assertion.as_data() for assertion in scenario.assertions + waivers]
    own = {"on_unanswered": scenario.on_unanswered, "intent": scenario.intent, "assert": assertions}
    plain: dict[str, Any] = msgspec.to_builtins(data | {key: value for key, value in own.items() if value})
    return plain


def scenario_from_data(data: dict[str, Any], base: Path, source: str) -> Scenario:
    """The inverse of `scenario_to_data`. It does not check that paths exist."""
    try:
        keys = msgspec.convert(data, ScenarioKeys)
    except msgspec.ValidationError as error:
        raise _invalid(source, f"its scenario is invalid: {error}", "Record it again, or upgrade askgate.") from None
    session = keys.at("session") or SessionKeys()
    if isinstance(session, str):
        raise _invalid(source, "its scenario names a session file", "Record it again.")
    return build_scenario(keys, session, assertions_from_data(keys.assertions, source), base, base)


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
