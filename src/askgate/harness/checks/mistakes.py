"""Mistakes in an assertion's value. They are found by a field's type, so a new assertion gets these checks too."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from msgspec import UNSET, Struct

from askgate.errors import UsageError
from askgate.gates.patterns import search
from askgate.harness.checks import matching
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.commands import CommandCheck
from askgate.harness.checks.expectations import OutputCheck
from askgate.harness.checks.files import DOTTED_PATH, JsonCheck, SizeCheck
from askgate.harness.checks.graders import (
    CallPattern,
    FileExistsGrader,
    RegexGrader,
    ToolUsedGrader,
    empty_alternative,
    invalid_patterns,
)
from askgate.harness.checks.matching import names_path
from askgate.harness.checks.names import Names, Typo, near_miss
from askgate.harness.checks.tools import CallFilter
from askgate.harness.plugins import HOOK_EVENTS

_OWN_FOLDERS = ("outputs", "uploads")
_ANYTHING_ON_PURPOSE = r"\^?\(?(\.\*\??)?\)?\$?"
_STRAY_BAR = r"^[^|].*[^\s\\]\|$|^\|\S.*[^|]$|\w\|\|\w|\w\|\)|\(\|\w"
_ENDS_IN_A_FILTER = r"(?:[^;&\n]|>&)*[^|]\|&? *(?:tail|head|cat|wc|sort|tee [\w./]+)(?: +-?[\w+]+)*"
_MEND_THE_PATTERN = r"Look for a stray `|`, `*` or `?`. For the character itself, write \|."


class Mistake(NamedTuple):
    severity: Literal["error", "warning"]  # An error is an assertion that cannot fail or cannot pass.
    message: str
    hint: str


def mistakes_in(assertion: Assertion, names: Names) -> Iterator[Mistake]:
    for field, kind, value in _parts(assertion.key, assertion.value, assertion.kind.value_type):
        for severity, message, hint in _CHECKS[kind](value, field, names):
            yield Mistake(severity, f"`{assertion}` {message}", hint)


def error_in(assertion: Assertion) -> Mistake | None:
    return next((mistake for mistake in mistakes_in(assertion, Names()) if mistake.severity == "error"), None)


def always_true(assertion: Assertion, *, has_rules: bool) -> Mistake | None:
    """An assertion that holds in every run. Only a new run refuses it: in a cassette it is true, and passes."""
    key, value = assertion.key, assertion.value
    if key.endswith("_min") and value == 0:
        reason = "every count is at least 0"
    elif key == "rules_all_used" and not has_rules:
        reason = "the scenario has no rules"
    elif key == "no_unexpected_files" and all(
        any(names_path(glob, path) for glob in matching.listed(value)) for path in ("q", "q.7", "q/7/.%")
    ):
        reason = "it allows every file"
    else:
        return None
    return Mistake("error", f"`{assertion}` cannot fail: {reason}", "Make it stricter, or remove it.")


def refuse_errors(assertions: Iterable[Assertion], source: str, *, has_rules: bool) -> None:
    for assertion in assertions:
        if error := always_true(assertion, has_rules=has_rules) or error_in(assertion):
            raise UsageError(f"{source}: {error.message}", error.hint)


def _parts(field: str, value: Any, kind: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each value within this one whose type has a check, with its field's name and that type."""
    for member in get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,):
        if isinstance(value, Struct) and member is type(value):
            for name, field_kind in _field_types(member).items():
                yield from _parts(name, getattr(value, name), field_kind)
        elif isinstance(value, list | dict) and (item_kind := _item_type(member)):
            for item in value.values() if isinstance(value, dict) else value:
                yield from _parts(field, item, item_kind)
        if member in _CHECKS and (member is type(value) or (isinstance(value, str) and not isinstance(member, type))):
            yield field, member, value


@cache
def _field_types(struct: type) -> dict[str, Any]:
    return get_type_hints(struct, include_extras=True)


def _item_type(kind: Any) -> Any:
    bare = get_args(kind)[0] if hasattr(kind, "__metadata__") else kind
    return get_args(bare)[-1] if get_origin(bare) in (list, dict) else None


def _in_text(text: str, field: str, _names: Names) -> Iterator[Mistake]:
    if re.search(r"\.[*+]|\\[dswb]|^\^\w", text) or ("not_" in field and re.fullmatch(r"[\w ]*\w(\|\w[\w ]*)+", text)):
        yield Mistake("warning", "looks for that very text", "For a pattern, use the key with `matches` in its name.")


def _in_pattern(pattern: str, field: str, _names: Names) -> Iterator[Mistake]:
    if matching.matches_anything(pattern):
        yield _matching_anything(field)
    yield from _in_syntax(pattern)


def _in_name_pattern(pattern: str, field: str, _names: Names) -> Iterator[Mistake]:
    """Mistakes in a pattern for a name, where `.*` has a use: it stands for any skill or any sub-agent."""
    if matching.matches_anything(pattern) and not re.fullmatch(_ANYTHING_ON_PURPOSE, pattern):
        yield _matching_anything(field)
    yield from _in_syntax(pattern)


def _in_skill_name(pattern: str, field: str, names: Names) -> Iterator[Mistake]:
    yield from _in_name_pattern(pattern, field, names)
    yield from _warn_of(names.skill_typo(pattern))


def _in_wording(wording: str, _field: str, _names: Names) -> Iterator[Mistake]:
    """Mistakes in a wording. It can be pasted text, in which `|` is a shell's pipe or a table's border."""
    if matching.matches_anything(wording) and re.search(_STRAY_BAR, wording):
        yield Mistake("error", f"has an empty alternative in `{wording}`", _MEND_THE_PATTERN)
    yield from _in_quoting(wording)


def _in_syntax(pattern: str) -> Iterator[Mistake]:
    if re.search(r"\S \| \S", pattern):
        yield Mistake("warning", "takes ` | ` as a choice, spaces included", r"For the character itself, write \|.")
    elif re.search(r"(?<![\\\[])\$\d|\w \^|\w\^\w", pattern) and not search(pattern, pattern):
        yield Mistake("warning", "has `^` or `$` in the middle of a line", "For the character, put \\ before it.")
    yield from _in_quoting(pattern)


def _in_quoting(pattern: str) -> Iterator[Mistake]:
    if "\b" in pattern:
        yield Mistake("warning", "holds a backspace", r"Put a pattern with \b in single quotes.")
    elif re.fullmatch(r"/.+/(i|gi?|i[ms])", pattern):
        yield Mistake("warning", "looks for the slashes too", "Write the pattern without them; case is ignored.")


def _matching_anything(field: str) -> Mistake:
    outcome = "pass" if re.search(r"(^|_)not?_", field) else "fail"
    return Mistake("error", f"cannot {outcome} by its pattern, which matches any text", _MEND_THE_PATTERN)


def _in_tool_name(pattern: str, _field: str, names: Names) -> Iterator[Mistake]:
    if typo := names.tool_typo(pattern):
        yield from _warn_of(typo)
    elif names.has_every_tool and (unknown := [name for name in names.unknown_tools(pattern) if "mcp__" not in name]):
        yield from _warn_of(Typo(f"askgate knows no tool {unknown[0]}", "An MCP tool's name is mcp__SERVER__TOOL."))


def _in_hook_name(pattern: str, _field: str, names: Names) -> Iterator[Mistake]:
    for part in pattern.split(":", 1):
        yield from _warn_of(Names(tools=(*names.tools, *HOOK_EVENTS)).tool_typo(part))


def _in_call_filter(call: CallFilter, _field: str, names: Names) -> Iterator[Mistake]:
    for field in call.input:
        yield from _warn_of(names.field_typo(call.tool, field))


def _in_path(path: str, field: str, names: Names) -> Iterator[Mistake]:
    first, in_folder, _ = path.removeprefix("./").partition("/")
    if field == "file_absent" and re.search(r"\\\.|\.\w+(?:, ?|\|)[^\s{}]*\.\w+$", path):
        yield Mistake("error", f"cannot fail: it looks for that very name, {path!r}", "Give one path or glob.")
    elif re.search(r"\\|\{\{|\$\{|^\$|^\s|\s$|\.\w+, ?\S*\.\w+$|\w\|\w", path):
        yield Mistake("warning", f"looks for that very name, {path!r}", "Give one path or glob, with `/` in it.")
    may_be_a_typo = in_folder and first.isalpha() and first not in _OWN_FOLDERS and not names.has_other_folders
    if may_be_a_typo and (guess := near_miss(first, _OWN_FOLDERS)):
        yield Mistake("warning", f"looks in a folder {first}", f"Did you mean {guess}?")


def _in_json_check(check: JsonCheck, _field: str, _names: Names) -> Iterator[Mistake]:
    if check.has_other_syntax:  # A key can be spelt so, and then a check of its value is right.
        yield Mistake("error" if check.accepts(UNSET) else "warning", f"cannot follow {check.path}", DOTTED_PATH)


def _in_size_check(check: SizeCheck, _field: str, _names: Names) -> Iterator[Mistake]:
    if check.max is None and not check.min:
        yield Mistake("error", "cannot fail by its size: every file has at least 0 bytes", "Write `min: 1`.")


def _in_command(check: CommandCheck, _field: str, _names: Names) -> Iterator[Mistake]:
    if check.exit_code or check.contains or check.not_contains or check.matches or check.not_matches:
        return
    text = re.sub(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", "x", check.run.strip(), flags=re.DOTALL)
    if re.search(r"\b(?:set|exit|exec)\b|<<|\$\(|^!|[;\n]", text):  # Of several commands, any can fail.
        return
    if re.search(r"\|\|\s*(?:true|:)$", text) or re.fullmatch(_ENDS_IN_A_FILTER, text):
        hint = "Remove that part, start with `set -o pipefail;`, or check the output."
        yield Mistake("error", "cannot fail: its exit code is that of its last part", hint)


def _in_grader(grader: object, _field: str, names: Names) -> Iterator[Mistake]:
    """Mistakes in a grader, all as warnings: an error would refuse a whole suite that `claude plugin eval` runs."""
    for problem in invalid_patterns(grader):
        yield Mistake("warning", f"cannot pass: {problem}", "Write it as JavaScript does.")
    match grader:
        case RegexGrader(pattern=pattern) | OutputCheck(pattern=pattern) | CallPattern(input_match=pattern):
            if stray := empty_alternative(pattern):
                yield Mistake("warning", f"cannot pass: {stray}", _MEND_THE_PATTERN)
    match grader:
        case ToolUsedGrader(min=0, max=None):
            yield Mistake("warning", "cannot fail: every count is at least 0", "Add `max`.")
        case ToolUsedGrader(max=int(most)) if most < grader.min:
            yield Mistake("warning", "cannot pass: `min` is above `max`", "Write `min: 0`; it is 1 by default.")
        case FileExistsGrader(path=path) if re.search(r"^\.?/|/$|\{.*,.*\}", path):
            yield Mistake("warning", "matches no file", "Write a path from the workspace, with only `*` and `?`.")
    if isinstance(grader, CallPattern):
        yield from _in_tool_name(grader.tool, "tool", names)


def _warn_of(typo: Typo | None) -> Iterator[Mistake]:
    if typo:
        yield Mistake("warning", f"may be misspelt: {typo.message}", typo.hint)


_CHECKS: dict[Any, Callable[[Any, str, Names], Iterator[Mistake]]] = {
    matching.LiteralText: _in_text,
    matching.Pattern: _in_pattern,
    matching.NamePattern: _in_name_pattern,
    matching.SkillName: _in_skill_name,
    matching.Wording: _in_wording,
    matching.ToolName: _in_tool_name,
    matching.HookName: _in_hook_name,
    matching.FilePath: _in_path,
    matching.Glob: _in_path,
    CallFilter: _in_call_filter,
    JsonCheck: _in_json_check,
    SizeCheck: _in_size_check,
    CommandCheck: _in_command,
    **dict.fromkeys((RegexGrader, CallPattern, ToolUsedGrader, FileExistsGrader, OutputCheck), _in_grader),
}
