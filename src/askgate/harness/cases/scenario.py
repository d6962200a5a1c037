"""A scenario, and its form as plain data. Nothing here reads YAML, so a replay starts quickly."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases import cowork_keys
from askgate.harness.cases.layout import (
    CHECK_KEYS,
    Arm,
    CheckKeys,
    Keys,
    OnUnanswered,
    OwnKeys,
    ScenarioKeys,
    SessionKeys,
)
from askgate.harness.checks.assertion import Assertion, read_assertion
from askgate.harness.checks.graders import reads
from askgate.harness.checks.skills import Trigger
from askgate.harness.plugins import Plugin, is_skill
from askgate.harness.runs.verdict import AssertionResult
from askgate.harness.spec import OPTIONS, RunSpec
from askgate.support.text import one_line

_ALLOW_STALL = Assertion("allow_stall", True)
MAY_END_ON_QUESTION = Assertion("ends_on_question", "allowed")
# These cannot fail, or their failure fails the whole run, so they have no share in a score.
_WAIVERS = (
    MAY_END_ON_QUESTION,
    _ALLOW_STALL,
    Assertion("allow_permissive_auto_allow", True),
    Assertion("ends_on_question", False),
)
_NAME_CHARS = 200
_NAMED_CHECK = "For example: - {name: has a report, weight: 2, file_exists: outputs/report.md}"


class Check(msgspec.Struct, frozen=True):
    """An assertion with its name and its share in a score."""

    name: str  # If empty, reports quote the assertion.
    assertion: Assertion
    weight: float = 1.0
    arm: Arm | None = None
    scored: bool = True  # False beside a baseline that could never pass it. It is then only shown.

    @property
    def label(self) -> str:
        return self.name or str(self.assertion)

    @property
    def is_waiver(self) -> bool:
        return self.assertion in _WAIVERS

    def named(self, outcome: AssertionResult) -> AssertionResult:
        """The outcome of its assertion, under its name if it has one."""
        return replace(outcome, assertion=self.name) if self.name else outcome

    def as_data(self) -> dict[str, Any]:
        name = None if self.name in ("", _default_name(self.assertion)) else self.name
        keys: dict[str, Any] = msgspec.to_builtins(CheckKeys(name, self.weight, self.arm))
        if self.weight == 1:  # msgspec leaves out a default only if it is the very same object.
            keys.pop("weight", None)
        return keys | self.assertion.as_data()


def as_checks(assertions: Iterable[Assertion]) -> list[Check]:
    return [Check("", assertion) for assertion in assertions]


class Scenario(msgspec.Struct, frozen=True, kw_only=True):
    """A run, with what must hold afterwards."""

    path: Path | None = None
    spec: RunSpec
    on_unanswered: OnUnanswered | None = None
    intent: str | None = None
    checks: list[Check] = []
    runs: int | None = None  # These two are for an eval.
    tags: list[str] = []
    # The definitions that tell the judge what an expectation refers to. By default, those of the run's plugins.
    # Variants of a case share them, so that no edit of the skill sets its own standard.
    skill_files: list[str] | None = None
    notices: list[str] = []  # What a person should hear once, such as keys that were ignored.

    @property
    def scored_checks(self) -> list[Check]:
        """Those that decide the verdict."""
        return [check for check in self.checks if check.scored]

    @property
    def assertions(self) -> list[Assertion]:
        return [check.assertion for check in self.scored_checks]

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
            or any(check.assertion.kind.spends_tokens for check in self.checks)
            or (spec.user is not None and spec.user.needs_a_model)
            or any(mock.keys.type == "agent" for mock in load_mocks(spec.mocks))
        )

    @property
    def judges_skill_files(self) -> list[str]:
        return skill_files_of(self.spec.plugins) if self.skill_files is None else self.skill_files

    @property
    def only_trigger(self) -> Trigger | None:
        """Its one check, if that is whether a skill loads. Nothing after the load can then change the result."""
        checks = [assertion.value for assertion in self.assertions if assertion != MAY_END_ON_QUESTION]
        return checks[0] if len(checks) == 1 and isinstance(checks[0], Trigger) else None

    def with_spec(self, **changes: Any) -> "Scenario":
        return replace(self, spec=replace(self.spec, **changes))

    def overridden(self, given: Mapping[str, Any]) -> "Scenario":
        return replace(self, spec=self.spec.overridden(given))

    def checking(self, checks: list[Check]) -> "Scenario":
        """A copy with these checks, and with the options that they need."""
        assertions = [check.assertion for check in checks]
        needed = {name: True for assertion in assertions if assertion.value for name in assertion.kind.turns_on}
        if any(reads(assertion.value) == "trace" for assertion in assertions):
            needed["keep_trace"] = True
        return replace(self.overridden(needed), checks=checks)


class Case(msgspec.Struct, frozen=True, kw_only=True):
    """A scenario in a suite."""

    scenario: Scenario
    origin: str  # Its file and line.
    subjects: list[str] = []  # Of the scenario's plugins, those under test.
    # An eval sets these four as it takes its snapshots.
    digest: str | None = None  # Of what is asked and checked. It is the same in every checkout.
    plugin_snapshots: dict[str, str] = {}  # These two are by the plugin's path.
    plugin_digests: dict[str, str] = {}
    on_snapshots: Callable[[RunSpec], tuple[RunSpec, list[str]]] | None = None  # The spec to run, and warnings.

    @property
    def name(self) -> str:
        return self.scenario.name

    @property
    def checks(self) -> list[Check]:
        """Those that a trial reports one by one."""
        return [check for check in self.scenario.checks if not check.is_waiver]

    def with_scenario(self, **changes: Any) -> "Case":
        return replace(self, scenario=replace(self.scenario, **changes))

    def with_spec(self, **changes: Any) -> "Case":
        return replace(self, scenario=self.scenario.with_spec(**changes))

    def checking(self, checks: Sequence[Check]) -> "Case":
        """A copy with these checks, each under a name of its own."""
        names = made_unique(check.name or _default_name(check.assertion) for check in checks)
        named = [replace(check, name=name) for check, name in zip(checks, names, strict=True)]
        return replace(self, scenario=self.scenario.checking(named))


def skill_files_of(plugins: Iterable[str], names: Collection[str] = ()) -> list[str]:
    """The files of the plugins' skills and commands: of those with these names if there are any, or else of all."""
    files: dict[str, set[str]] = {}
    for plugin in map(Plugin, plugins):
        files |= {str(skill.file): {skill.name, skill.folder.name} for skill in plugin.skills}
        files |= {str(file): {file.stem} for file in plugin.commands}
    return [file for file, called in files.items() if called.intersection(names)] or list(files)


def _default_name(assertion: Assertion) -> str:
    return one_line(str(assertion), _NAME_CHARS)


def made_unique(names: Iterable[str]) -> list[str]:
    """The names, where the second of two equal ones gets ` (2)`."""
    taken: Counter[str] = Counter()
    unique = []
    for name in names:
        while taken[name]:
            taken[name] += 1
            name = f"{name} ({taken[name]})"
        taken[name] = 1
        unique.append(name)
    return unique


def build_scenario(keys: OwnKeys, session: Keys, checks: list[Check], base: Path, session_base: Path) -> Scenario:
    """The scenario of a file's keys. The session's paths are relative to `session_base`, and the others to `base`."""
    values: dict[str, Any] = {}
    for option in OPTIONS:
        for key in filter(None, (option.key, *option.other_keys)):
            holder, folder = (session, session_base) if key.startswith("session.") else (keys, base)
            if (written := holder.at(key.removeprefix("session."))) is not None:
                value = option.read(written, folder)
                values[option.field] = values.get(option.field, []) + value if option.is_list else value
    spec = RunSpec(name=keys.name or "scenario", prompt=keys.prompt).overridden(values)
    if keys.ends_on_question is not None:
        checks = [*checks, Check("", Assertion("ends_on_question", keys.ends_on_question))]
    scenario = Scenario(spec=spec, on_unanswered=keys.on_unanswered, intent=keys.intent, runs=keys.runs, tags=keys.tags)
    return scenario.checking(checks)


def scenario_to_data(scenario: Scenario, base: Path) -> dict[str, Any]:
    """The keys that a scenario file in the folder `base` would hold."""
    spec = scenario.spec
    data: dict[str, Any] = {"name": spec.name, "prompt": spec.prompt}
    bare_skills = all(map(is_skill, spec.plugins))
    for option in OPTIONS:
        if option.key and (value := getattr(spec, option.field)) != option.default:
            key = "session.skills.local" if option.field == "plugins" and bare_skills else option.key
            *levels, last = key.split(".")
            reduce(lambda parent, level: parent.setdefault(level, {}), levels, data)[last] = option.write(value, base)
    is_waived = any(given.value and "allow_stall" in given.kind.turns_on for given in scenario.assertions)
    waivers = [_ALLOW_STALL] if spec.allow_stall and not is_waived else []
    own = {key: getattr(scenario, key) for key in ("on_unanswered", "intent", "runs", "tags")}
    own["assert"] = [check.as_data() for check in scenario.checks + as_checks(waivers) if check.scored]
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
    return build_scenario(keys, session, checks_from_data(keys.assertions, source), base, base)


def assertions_from_data(items: list[Any], source: str) -> list[Assertion]:
    return [check.assertion for check in checks_from_data(items, source)]


def checks_from_data(items: list[Any], source: str) -> list[Check]:
    if not isinstance(items, list | tuple) or not all(isinstance(item, dict) for item in items):
        raise _invalid(source, "`assert` is not a list of maps", "For example: - result: success")
    checks, error = [], partial(_invalid, source)
    for item in items:
        try:
            keys = msgspec.convert({key: item[key] for key in CHECK_KEYS if key in item}, CheckKeys)
        except msgspec.ValidationError as problem:
            raise error(str(problem), _NAMED_CHECK) from None
        assertions = [
            read_assertion(key, partial(msgspec.convert, value), error)
            for key, value in item.items()
            if key not in CHECK_KEYS and not cowork_keys.is_ignored("assert", key, error, is_empty=not value)
        ]
        checks += checks_of_item(keys, assertions, error)
    return checks


def checks_of_item(
    keys: CheckKeys, assertions: Sequence[Assertion], error: Callable[[str, str], UsageError]
) -> list[Check]:
    """The checks of one item of `assert`."""
    if keys != CheckKeys() and len(assertions) != 1:
        raise error("`name`, `weight` and `arm` go with exactly one assertion", _NAMED_CHECK)
    return [Check(keys.name or "", assertion, keys.weight, keys.arm) for assertion in assertions]


def _invalid(source: str, message: str, hint: str) -> UsageError:
    return UsageError(f"{source}: {message}", hint)
