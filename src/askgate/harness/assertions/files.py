import posixpath
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, field

from askgate.errors import UsageError
from askgate.gates.patterns import composed
from askgate.harness.assertions.evidence import is_housekeeping, read_inside
from askgate.harness.assertions.kinds import Family, Finding, NotChecked, known, listing
from askgate.harness.assertions.matching import (
    FilePath,
    Pattern,
    Text,
    check_patterns,
    containing,
    matching,
    names_path,
    quoted,
)
from askgate.harness.assertions.observed import Observed
from askgate.support.files import MIB, decode_text
from askgate.support.json_text import json_line, parse_json
from askgate.support.text import one_line

family = Family("Files")

Glob = Annotated[str, Meta(min_length=1, description="A path from the workspace, in which ** crosses folders.")]
_MAX_READ = 64 * MIB


class TextCheck(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    artifact: FilePath
    contains: Text | list[Text] = []
    not_contains: Text | list[Text] = []
    matches: Pattern | None = None
    not_matches: Pattern | None = None

    def __post_init__(self) -> None:
        check_path(self.artifact)
        check_patterns(self.matches, self.not_matches)
        if not (self.contains or self.not_contains or self.matches or self.not_matches):
            raise ValueError("give one of `contains`, `not_contains`, `matches` and `not_matches`")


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


@family.assertion("outputs/report.md")
def file_exists(run: Observed, path: FilePath) -> Finding:
    """After the run the workspace has this file, or a folder of this name with a file in it."""
    if _find(run, path) is not None:
        return Finding(True, f"{path} exists")
    known(run.evidence.files, "the workspace's files")
    return Finding(False, listing("files made", (artifact.path for artifact in run.evidence.artifacts)))


@family.assertion("outputs/draft.tmp")
def file_absent(run: Observed, path: FilePath) -> Finding:
    """After the run the workspace has no such file."""
    return file_exists(run, path).negated()


@family.assertion("outputs/report.md")
def user_visible_artifact(run: Observed, path: FilePath) -> Finding:
    """The same as `file_exists`."""
    return file_exists(run, path)


@family.assertion("{artifact: outputs/report.md, contains: [Total], not_matches: TODO}")
def artifact_text(run: Observed, check: TextCheck) -> Finding:
    """The file's text has all of `contains` and none of `not_contains`, matches `matches` and does not match
    `not_matches`. Give any of the four."""
    text = _text(run, check.artifact)
    if text is None:
        return file_exists(run, check.artifact)
    missing = [quoted(part) for part in _listed(check.contains) if not containing(part, text)]
    missing += [f"/{pattern}/" for pattern in _listed(check.matches) if not matching(pattern, text)]
    if missing:
        return Finding(False, f"{listing('missing', missing)}; the file has {quoted(text)}")
    unwanted = [containing(part, text) for part in _listed(check.not_contains)]
    unwanted += [matching(pattern, text) for pattern in _listed(check.not_matches)]
    return Finding(not any(unwanted), f"the file has {next(filter(None, unwanted), quoted(text, 100))}")


@family.assertion("{artifact: outputs/totals.json, path: rows.0.amount, gt: 0}")
def artifact_json(run: Observed, check: JsonCheck) -> Finding:
    """The file is JSON, and the value at the dotted `path` meets each of `equals`, `in`, `gt`, `exists`, `absent`
    and `is_null` that is given. With none it must exist. For `absent`, the value's parent must exist."""
    text = _text(run, check.artifact)
    if text is None:
        return file_exists(run, check.artifact)
    try:
        value = parse_json(text)
    except ValueError as error:
        return Finding(False, f"the file is not JSON: {error}")
    steps = check.path.split(".") if check.path else []
    for depth, step in enumerate(steps, 1):
        parent, value = value, _child(value, step)
        if value is UNSET:
            parent_is_there = depth == len(steps) and isinstance(parent, dict | list)
            holds = check.accepts(value) and (parent_is_there or not check.absent)
            return Finding(holds, f"there is no {'.'.join(steps[:depth])} in {one_line(json_line(parent), 200)}")
    return Finding(check.accepts(value), f"{check.path or 'the file'} is {one_line(json_line(value), 200)}")


@family.assertion("[outputs/*.md]")
def no_unexpected_files(run: Observed, allowed: Glob | list[Glob]) -> Finding:
    """Every file that the run created matches one of these globs; `[]` allows none. The folders that askgate and the
    agent keep for themselves, such as `.claude`, do not count."""
    before, after = _before_and_after(run)
    created = [path for path in after if path not in before and not is_housekeeping(path)]
    unexpected = [path for path in created if not _matches_any(allowed, path)]
    return Finding(not unexpected, listing("unexpected", unexpected))


@family.assertion("uploads/**")
def input_unmodified(run: Observed, globs: Glob | Annotated[list[Glob], Meta(min_length=1)]) -> Finding:
    """The files that were there before the run and match these globs are unchanged. Each glob must match a file."""
    before, after = _before_and_after(run)
    inputs = [path for path in before if not is_housekeeping(path)]
    for glob in _listed(globs):
        if not any(names_path(glob, path) for path in inputs):
            return Finding(False, f"no input matches {glob!r}; {listing('inputs', inputs)}")
    touched = [path for path in inputs if _matches_any(globs, path) and after.get(path) != before[path]]
    return Finding(not touched, listing("changed", (path + " (deleted)" * (path not in after) for path in touched)))


def check_path(path: str) -> None:
    if posixpath.normpath(path).split("/")[0] in ("", ".", "..", "~") or "\0" in path:
        raise ValueError(f"{path!r} is not a path inside the workspace, such as outputs/report.md")


def _find(run: Observed, path: str) -> str | None:
    """The path as the evidence spells it."""
    wanted = composed(posixpath.normpath(path))
    paths = (*(run.evidence.files or ()), *(artifact.path for artifact in run.evidence.artifacts))
    return next((one for one in paths if f"{composed(one)}/".startswith(f"{wanted}/")), None)


def _text(run: Observed, path: str) -> str | None:
    """None if there is no such file."""
    found, workspace = _find(run, path), run.evidence.workspace
    if found is None:
        return None
    if composed(found) != composed(posixpath.normpath(path)):
        raise NotChecked(f"{path} is a folder")
    body = next((artifact.body for artifact in run.evidence.artifacts if artifact.path == found), None)
    if body is not None:
        return decode_text(body.encode(), path)
    if workspace is None:
        raise NotChecked(f"the text of {path} was not kept: it is unchanged, binary, large or a link")
    data = read_inside(workspace, found, _MAX_READ)
    if data is None:
        raise NotChecked(f"{path} is above {_MAX_READ // MIB} MiB, or a link to no file of the workspace")
    try:
        return decode_text(data, path)
    except UsageError:
        raise NotChecked(f"{path} is not text") from None


def _before_and_after(run: Observed) -> tuple[dict[str, str], dict[str, str]]:
    return known(run.evidence.inputs, "the files before the run"), known(run.evidence.files, "the files after the run")


def _matches_any(globs: str | list[str], path: str) -> bool:
    return any(names_path(glob, path) for glob in _listed(globs))


def _listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _child(value: object, step: str) -> object:
    if isinstance(value, list):
        return value[int(step)] if step.isdecimal() and int(step) < len(value) else UNSET
    return value.get(step, UNSET) if isinstance(value, dict) else UNSET


def _same(one: object, other: object) -> bool:
    """Equal as JSON, where Python would take `true` for 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)
