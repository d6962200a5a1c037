"""The assertions on the workspace's files."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, field

from askgate.harness.checks import gaps
from askgate.harness.checks.evidence import in_managed_folder, is_written_by_host
from askgate.harness.checks.kinds import Family, NotChecked, Observation, known, listing
from askgate.harness.checks.matching import (
    Count,
    FilePath,
    Glob,
    LiteralText,
    Pattern,
    check_path,
    check_patterns,
    first_found,
    is_glob,
    listed,
    missing_from,
    names_path,
    quoted,
)
from askgate.harness.checks.names import near_miss
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.workspace_files import find, is_encoded, link_on_the_way, none_found, size_of, text_of
from askgate.support.json_text import json_line, parse_json
from askgate.support.text import one_line

FILES = Family("Files")
DOTTED_PATH = "A path is keys and positions with dots between them, such as rows.0.name."
# JSONPath, jq, JSON Pointer, wildcards and positions from the end.
_OTHER_SYNTAX = re.compile(r"\[.*\]|^\$(\.|$)|^[./]|\.\.|\.$|(^|\.)(\*+|-\d+)(\.|$)")


class JsonCheck(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    artifact: FilePath
    path: str = ""
    equals: Any = UNSET  # Null is a value to compare with.
    one_of: Annotated[list[Any], Meta(min_length=1)] | None = field(name="in", default=None)
    gt: float | None = None
    exists: bool | None = None
    absent: bool | None = None
    is_null: bool | None = None

    def __post_init__(self) -> None:
        check_path(self.artifact)

    @property
    def has_other_syntax(self) -> bool:
        return bool(_OTHER_SYNTAX.search(self.path))

    def accepts(self, value: object) -> bool:
        there = value is not UNSET
        if self.exists not in (None, there) or self.absent not in (None, not there):
            return False
        if not there:
            unconditional = self.equals is UNSET and (self.one_of, self.gt, self.is_null) == (None, None, None)
            return unconditional and (self.exists is False or self.absent is True)
        return (
            (self.equals is UNSET or _same(value, self.equals))
            and (self.one_of is None or any(_same(value, option) for option in self.one_of))
            and (
                self.gt is None or (isinstance(value, int | float) and not isinstance(value, bool) and value > self.gt)
            )
            and self.is_null in (None, value is None)
        )

    def apply_to(self, document: object) -> Observation:
        value, steps = document, self.path.split(".") if self.path else []
        while steps:
            parent, (value, rest) = value, _descend(value, steps)
            if value is UNSET:
                return self._apply_to_missing(parent, steps)
            steps = rest
        return Observation(self.accepts(value), f"{self.path or 'the file'} is {one_line(json_line(value), 200)}")

    def _apply_to_missing(self, parent: object, steps: list[str]) -> Observation:
        missing = self.path.rsplit(".", len(steps) - 1)[0]
        parent_is_there = len(steps) == 1 and isinstance(parent, dict | list)
        holds = self.accepts(UNSET) and (parent_is_there or not self.absent)
        if holds and (self.has_other_syntax or (isinstance(parent, list) and parent and not steps[0].isdecimal())):
            raise NotChecked(f"{missing} could not be there, whatever the file's values. {DOTTED_PATH}")
        if holds and isinstance(parent, dict) and (guess := _meant_key(steps, list(parent))):
            raise NotChecked(f"there is no {missing}. Did you mean `{guess}`?")
        return Observation(holds, f"there is no {missing} in {one_line(json_line(parent), 200)}")


def _meant_key(steps: list[str], keys: list[str]) -> str | None:
    """The key that a misspelt step may mean. In the last step only case counts: `errors` is no typo for `error`."""
    in_another_case = next((key for key in keys if key.lower() == steps[0].lower()), None)
    return in_another_case or (near_miss(steps[0], keys) if steps[1:] and steps[0].isalpha() else None)


def _descend(value: object, steps: list[str]) -> tuple[object, list[str]]:
    """The child that the first steps name, and the steps that are left. A key can hold dots itself."""
    if isinstance(value, list) and steps[0].isdecimal() and int(steps[0]) < len(value):
        return value[int(steps[0])], steps[1:]
    for length in range(1, len(steps) + 1):
        if isinstance(value, dict) and (key := ".".join(steps[:length])) in value:
            return value[key], steps[length:]
    return UNSET, steps


def _same(value: object, other: object) -> bool:
    """Whether they are equal as JSON, where Python would take `true` for 1."""
    if isinstance(value, dict) and isinstance(other, dict):
        return value.keys() == other.keys() and all(_same(value[key], other[key]) for key in value)
    if isinstance(value, list) and isinstance(other, list):
        return len(value) == len(other) and all(map(_same, value, other))
    return value == other and isinstance(value, bool) == isinstance(other, bool)


class TextCheck(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    artifact: FilePath
    contains: LiteralText | list[LiteralText] = []
    not_contains: LiteralText | list[LiteralText] = []
    matches: Pattern | None = None
    not_matches: Pattern | None = None

    def __post_init__(self) -> None:
        check_path(self.artifact)
        check_patterns(self.matches, self.not_matches)
        if not (self.contains or self.not_contains or self.matches or self.not_matches):
            raise ValueError("give one of `contains`, `not_contains`, `matches` and `not_matches`")


class SizeCheck(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    artifact: FilePath
    min: Count | None = None
    max: Count | None = None

    def __post_init__(self) -> None:
        check_path(self.artifact)
        if self.min is None and self.max is None:
            raise ValueError("give `min` or `max`, in bytes")
        if self.max is not None and (self.min or 0) > self.max:
            raise ValueError("`min` is above `max`")


@FILES.assertion("outputs/report.md")
def file_exists(run: RunView, path: FilePath) -> Observation:
    """After the run the workspace has such a file, or such a folder with a file in it."""
    if found := find(run, path, in_folders=True):
        return Observation(True, listing("there exists", found) if is_glob(path) else f"{path} exists")
    return none_found(run)


@FILES.assertion("outputs/*.tmp")
def file_absent(run: RunView, path: FilePath) -> Observation:
    """After the run the workspace has no such file."""
    return file_exists(run, path).negated().unless(link_on_the_way(run, path), gaps.in_files(run, path))


@FILES.assertion("outputs/report.md")
def user_visible_artifact(run: RunView, path: FilePath) -> Observation:
    """The same as `file_exists`."""
    return file_exists(run, path)


@FILES.assertion("{artifact: outputs/report.md, contains: [Total], not_matches: TODO}")
def artifact_text(run: RunView, check: TextCheck) -> Observation:
    """The file's text has all of `contains` and none of `not_contains`, matches `matches` and does not match
    `not_matches`. Give any of the four."""

    def check_file(path: str) -> Observation:
        text = text_of(run, path)
        if missing := missing_from(text, check.contains, check.matches):
            return Observation(False, f"{listing('missing', missing)}; the file has {quoted(text)}")
        if found := first_found(text, check.not_contains, check.not_matches):
            return Observation(False, f"the file has {found}")
        if (check.not_contains or check.not_matches) and is_encoded(text):
            raise NotChecked(f"{path} is not text")
        return Observation(True, f"the file has {quoted(text, 100)}")

    return _each_file(run, check.artifact, check_file)


@FILES.assertion("{artifact: outputs/totals.json, path: rows.0.amount, gt: 0}")
def artifact_json(run: RunView, check: JsonCheck) -> Observation:
    """The file is JSON, and the value at the dotted `path` meets each of `equals`, `in`, `gt`, `exists`, `absent`
    and `is_null` that is given. With none it must exist. For `absent`, the value's parent must exist."""

    def check_file(path: str) -> Observation:
        try:
            document = parse_json(text_of(run, path))
        except ValueError as error:
            return Observation(False, f"the file is not JSON: {error}")
        return check.apply_to(document)

    return _each_file(run, check.artifact, check_file)


@FILES.assertion("{artifact: outputs/memo.docx, min: 1000}")
def artifact_size(run: RunView, check: SizeCheck) -> Observation:
    """The file has at least `min` and at most `max` bytes. Give either, or both."""

    def check_file(path: str) -> Observation:
        size = size_of(run, path)
        holds = size >= (check.min or 0) and (check.max is None or size <= check.max)
        return Observation(holds, f"the file has {size:,} bytes")

    return _each_file(run, check.artifact, check_file)


@FILES.assertion("[outputs/*.md]")
def no_unexpected_files(run: RunView, allowed: Glob | list[Glob]) -> Observation:
    """Every file that the run created matches one of these globs; `[]` allows none. The folders that askgate and the
    agent keep for themselves, such as `.claude`, do not count."""
    before, after = _before_and_after(run)
    created = [path for path in after if path not in before and not in_managed_folder(path)]
    unexpected = [path for path in created if not any(names_path(glob, path) for glob in listed(allowed))]
    return Observation(not unexpected, listing("unexpected", unexpected)).unless(gaps.in_the_run(run))


@FILES.assertion("uploads/**")
def input_unmodified(run: RunView, globs: Glob | Annotated[list[Glob], Meta(min_length=1)]) -> Observation:
    """The files that were there before the run and match these globs are unchanged. Each glob must match a file."""
    before, after = _before_and_after(run)
    touched = []
    for glob in listed(globs):
        is_explicit = in_managed_folder(glob)
        inputs = [path for path in before if names_path(glob, path) and (is_explicit or not is_written_by_host(path))]
        if not any(is_explicit or not in_managed_folder(path) for path in inputs):
            shown = (path for path in before if not in_managed_folder(path))
            return Observation(False, f"no input matches {glob!r}; {listing('inputs', shown)}")
        touched += [path + " (deleted)" * (path not in after) for path in inputs if after.get(path) != before[path]]
    return Observation(not touched, listing("changed", touched)).unless(gaps.in_the_run(run))


def _each_file(run: RunView, glob: str, check_file: Callable[[str], Observation]) -> Observation:
    """Whether there is a file, and every one passes. One that fails outweighs one that cannot be read."""
    passed, unread = [], []
    for path in find(run, glob):
        try:
            holds, evidence = check_file(path)
        except NotChecked as missing:
            unread.append(str(missing))
            continue
        evidence = f"{path}: {evidence}" if is_glob(glob) else evidence
        if not holds:
            return Observation(False, evidence)
        passed.append(evidence)
    if not passed and not unread:
        return none_found(run)
    shown = passed[0] if len(passed) == 1 else listing(f"{len(passed)} files", passed)
    return Observation(True, shown).unless(*unread, gaps.in_the_run(run))


def _before_and_after(run: RunView) -> tuple[dict[str, str], dict[str, str]]:
    return known(run.evidence.inputs, "the files before the run"), known(run.evidence.files, "the files after the run")
