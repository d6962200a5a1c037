"""A drafted case, and the files that an author gets for it."""

import os
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal

import yaml
from msgspec import Struct
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.gates.labels import InvalidReply
from askgate.harness.authoring.sketches import CheckSketch, FactSketch, FileSketch, Sketch, file_with
from askgate.harness.cases.scenario import Check, Scenario, checks_from_data, scenario_to_data
from askgate.harness.checks.assertion import Assertion
from askgate.harness.inputs import PlacedFile
from askgate.harness.spec import RunSpec
from askgate.harness.user import Fact, User
from askgate.support.files import remove_leftovers, write_once
from askgate.support.text import one_line

Status = Literal["not run", "proved", "failing", "set aside"]

_WIDTH = 100
_INPUTS = "files"
_TAGS = {"facts": "facts-left-out", "complete": "nothing-left-out", "trigger": "trigger", "near_miss": "trigger"}
_ORDER = ("tags", "prompt", "session", "agent", "user", "assert")
_ASKS_NOTHING_TWICE = "The agent does not ask for anything that the request already says. It may ask for approval."


class FinishedCase(Struct, frozen=True, rename="camel"):
    """A drafted case as the author gets it."""

    name: str
    file_name: str
    purpose: str
    status: Status
    notes: list[str]
    files: dict[str, str]  # The text of each, by its path in the suite's folder. The scenario is last.


class Draft(Struct, frozen=True):
    """A scenario that is yet to be written, with its input files and what is known of its worth."""

    scenario: Scenario
    purpose: str
    inputs: Sequence[FileSketch] = ()
    status: Status = "not run"
    notes: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.scenario.name

    @property
    def file_name(self) -> str:
        """No command loads a case that is set aside, until it is renamed."""
        return f"{self.name}.scenario.yaml" + ".set-aside" * (self.status == "set aside")

    def found(self, status: Status, *notes: str) -> "Draft":
        return replace(self, status=status, notes=[*self.notes, *notes])

    def named(self, name: str) -> "Draft":
        return replace(self, scenario=self.scenario.with_spec(name=name))

    def finished(self, folder: Path) -> FinishedCase:
        """The case as it is to be written in `folder`."""
        stored = {file: folder / _INPUTS / self.name / file.stored_as for file in self.inputs}
        scenario = self.scenario.with_spec(files=[PlacedFile(str(path), file.path) for file, path in stored.items()])
        data = scenario_to_data(replace(scenario, checks=list(_fact_by_fact(scenario))), folder)
        heading = "#\n".join(map(_comment, [self.purpose, *self.notes]))
        text = "\n".join([heading, *(_as_yaml({key: data[key]}) for key in _ORDER if key in data)])
        files = {str(path.relative_to(folder)): file.text for file, path in stored.items()} | {self.file_name: text}
        return FinishedCase(self.name, self.file_name, self.purpose, self.status, list(self.notes), files)


def draft_of(sketch: Sketch, plugin: Path, skill_name: str, skill: Mapping[str, str], *, is_typed: bool) -> Draft:
    """The case that a sketch stands for. A skill that `is_typed` loads only by its `/name`. Raises `InvalidReply`."""
    items: list[dict[str, Any]]
    user = None
    if sketch.kind in ("trigger", "near_miss"):
        trigger = {"skills": [skill_name], "expected": sketch.kind == "trigger"}
        items = [{"should_trigger": trigger}, {"ends_on_question": "allowed"}]
    else:
        user = user_of(sketch.persona, sketch.facts)
        asking = [{"facts_asked": "all"}, {"facts_used": "all"}] if sketch.facts else []
        items = [*(asking or [{"expectation": _ASKS_NOTHING_TWICE}]), {"wasted_questions_max": sketch.spare_questions}]
        items += [_item(check, skill) for check in sketch.checks]
    prompt = f"/{skill_name} " * is_typed + sketch.request.strip().removeprefix(f"/{skill_name} ")
    spec = RunSpec(name=sketch.name, prompt=prompt, plugins=[str(plugin)], user=user)
    try:
        checks = checks_from_data(items, sketch.name)
    except UsageError as error:
        raise InvalidReply(error.message, error.hint) from None
    return Draft(Scenario(spec=spec, checks=checks, tags=[_TAGS[sketch.kind]]), sketch.purpose, sketch.files)


def _fact_by_fact(scenario: Scenario) -> Iterator[Check]:
    """The checks, with `facts_asked` shared out among the required facts: to ask for some is better than for none."""
    user = scenario.spec.user
    facts = [name for name, is_required in user.is_required.items() if is_required] if user else []
    for check in scenario.checks:
        if check.assertion == Assertion("facts_asked", "all") and len(facts) > 1:
            yield from (Check("", Assertion("facts_asked", [name]), round(1 / len(facts), 2)) for name in facts)
        else:
            yield check


def user_of(persona: str, facts: Sequence[FactSketch]) -> User:
    knows: dict[str, str | Fact] = {
        fact.name: Fact(fact.fact, optional=True) if fact.optional else fact.fact for fact in facts
    }
    if len(knows) < len(facts):
        raise InvalidReply("two facts of one case have the same name")
    return User(persona, knows)


def free_name(name: str, folder: Path, taken: Iterable[str]) -> str:
    """The name, with a number if a case or a file in the folder has it."""
    files = (path for pattern in ("*.scenario.*", f"{_INPUTS}/*") for path in folder.glob(pattern))
    used = {*taken, *(path.name.partition(".")[0].lower() for path in files)}
    return name if name not in used else next(free for n in count(2) if (free := f"{name}-{n}") not in used)


def write_cases(cases: Iterable[FinishedCase], folder: Path, *, was_begun: bool = False) -> None:
    """Creates all of their files, or none. It replaces no file. If it `was_begun`, some may be there already."""
    with ExitStack() as undo:
        for path, text in ((folder / name, text) for case in cases for name, text in case.files.items()):
            remove_leftovers(path)
            if was_begun and path.exists():
                continue
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    undo.callback(_remove_if_empty, parent)
            write_once(path, text)
            undo.callback(path.unlink)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def _item(check: CheckSketch, skill: Mapping[str, str]) -> dict[str, Any]:
    """The item of `assert`. One that stands for a rule of the skill is named by that rule."""
    items: dict[str, dict[str, Any]] = {
        "judge": {"expectation": check.value},
        "file_exists": {"file_exists": check.path},
        "file_matches": {"artifact_text": {"artifact": check.path, "matches": check.value}},
        "file_lacks": {"artifact_text": {"artifact": check.path, "not_matches": check.value}},
        "file_unchanged": {"input_unmodified": check.path},
        "tool_not_called": {"tool_not_called": check.value},
    }
    if not check.quote.strip():
        return items[check.kind]
    quote = one_line(check.quote.replace("**", ""), 200)
    return {"name": f'{file_with(check.quote, skill)} says "{quote}"'} | items[check.kind]


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(one_line(text, 1500), _WIDTH - 2, break_on_hyphens=False))


class _Dumper(yaml.SafeDumper):
    """YAML as people lay it out: long texts as blocks, short collections on a line, and lists indented."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _as_yaml(data: Mapping[str, Any]) -> str:
    root = _Dumper(None, sort_keys=False).represent_data(data)  # type: ignore[arg-type]
    _lay_out(root, 0)
    return str(yaml.serialize(root, Dumper=_Dumper, allow_unicode=True, width=_WIDTH - 10))


def _lay_out(node: yaml.Node, depth: int, key: str = "") -> int:
    """Sets the style of the node and of those in it, and returns about how long it would be on one line."""
    if isinstance(node, yaml.ScalarNode):
        is_long = len(node.value) + len(key) + 2 * depth > _WIDTH - 10 and " " in node.value
        node.style = "|" if "\n" in node.value else ">" if is_long else None
        is_sentence = " " in node.value and not set(node.value).isdisjoint(",:?")  # In braces it would need quotes.
        return _WIDTH if node.style or is_sentence else len(node.value) + 2
    assert isinstance(node, yaml.CollectionNode)
    is_map = isinstance(node, yaml.MappingNode)
    entries = [(name.value, value) for name, value in node.value] if is_map else [(key, item) for item in node.value]
    length = sum(len(name) * is_map + 2 + _lay_out(value, depth + 1, name) for name, value in entries)
    is_one_a_line = key in ("session", "user", "knows", "assert") or (key == "files" and not is_map)
    node.flow_style = depth > 0 and not is_one_a_line and length + len(key) * is_map < _WIDTH - 15
    return length
