"""The six graders of `claude plugin eval`, with that tool's meaning. Their patterns are JavaScript's."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from askgate.gates.patterns import names_tool
from askgate.harness.checks import gaps, graded_text
from askgate.harness.checks.graded_text import FileTarget, NothingToGrade, Target, target_text
from askgate.harness.checks.judge import keep, kept, key_for, vote
from askgate.harness.checks.kinds import Family, NotChecked, Observation, any_of, listing
from askgate.harness.checks.matching import WILDCARDS, Count, names_path
from askgate.harness.checks.run_view import RunView, ToolCall
from askgate.harness.checks.workspace_files import is_encoded
from askgate.harness.options import Text
from askgate.support import js_patterns
from askgate.support.json_text import compact_json
from askgate.support.text import count, one_line

GRADERS = Family("Graders")


class _Grader(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class RegexGrader(_Grader, frozen=True):
    pattern: Text
    flags: Annotated[str, Meta(pattern="^[dgimsuvy]*$")] = ""
    match: Annotated[str, Meta(pattern="^(contains|not_contains|count:[0-9]{1,9})$")] = "contains"
    target: Target = "last_message"


class CallPattern(_Grader, frozen=True):
    tool: Text
    input_match: str = ""


class ToolUsedGrader(CallPattern, frozen=True):
    min: Count = 1
    max: Count | None = None


class ToolOrderGrader(_Grader, frozen=True):
    before: Text | CallPattern
    after: Text | CallPattern


class FileExistsGrader(_Grader, frozen=True):
    path: Text
    exists: bool = True


class LlmGrader(_Grader, frozen=True):
    criteria: Text
    focus: Target = "last_message"


class BaselineGrader(_Grader, frozen=True):
    criteria: Text
    trace: str | None  # None where its file is missing.
    name: str = ""  # Of that file. It tells two graders with the same criteria apart.


@GRADERS.assertion("{pattern: 'Total: \\d+', target: {source: file, path: report.md}}")
def grader_regex(run: RunView, grader: RegexGrader) -> Observation:
    """The JavaScript `pattern`, with `flags`, is found in the `target`; or as `match` says, `not_contains` or
    `count:N`. The target is `last_message`, `trace`, `files`, `mock_calls` or a file."""

    def search() -> Observation:
        text, is_file = target_text(run, grader.target), isinstance(grader.target, FileTarget)
        found = find_all(grader.pattern, grader.flags, text)
        if not found and grader.target == "trace" and grader.match != "contains":
            # The trace has only the start of a long output, which does not show that the pattern is absent.
            found = find_all(grader.pattern, grader.flags, _long_outputs(run))
        wanted = grader.match.partition("count:")[2]
        holds = len(found) == int(wanted) if wanted else bool(found) == (grader.match == "contains")
        observation = Observation(
            holds, listing(f"{len(found)} found", found) if found else f"/{grader.pattern}/ is not found"
        )
        return observation.unless(
            empty_alternative(grader.pattern),
            "the file is not text" if is_file and not found and is_encoded(text) else None,
        )

    gap = None
    if grader.match != "contains":
        gap = gaps.in_results(run) if grader.target == "trace" else gaps.in_the_run(run)
    if not isinstance(grader.target, FileTarget):
        return _graded(grader, search).unless(gap)
    return _graded(grader, lambda: _kept_or_made(run, grader, grader.target, search)).unless(gap)


@GRADERS.assertion("{tool: Bash, input_match: 'git commit', max: 1}")
def grader_tool_used(run: RunView, grader: ToolUsedGrader) -> Observation:
    """From `min` (1) to `max` calls, failed ones too, have exactly this name, and input that `input_match` finds."""

    def tally() -> Observation:
        calls = len(list(_calls(run, grader)))
        holds = grader.min <= calls and (grader.max is None or calls <= grader.max)
        found = Observation(
            holds, f"{count(calls, 'such call')}; {listing('called', (call.name for call in run.calls))}"
        )
        found = found.unless(empty_alternative(grader.input_match))
        return found if grader.max is None else found.unless(_misnamed(run, grader.tool), gaps.in_calls(run))

    return _graded(grader, tally)


@GRADERS.assertion("{before: Read, after: {tool: Bash, input_match: deploy}}")
def grader_tool_order(run: RunView, grader: ToolOrderGrader) -> Observation:
    """Both calls occur, and the first `before` comes before the first `after`."""

    def compare() -> Observation:
        before, after = (next(_calls(run, _as_pattern(call)), None) for call in (grader.before, grader.after))
        if before is None or after is None:
            return Observation(False, f"there is no such `{'after' if before else 'before'}` call")
        found = Observation(before.position < after.position, f"the first is {min(before, after)}")
        patterns = (_as_pattern(call).input_match for call in (grader.before, grader.after))
        return found.unless(*map(empty_alternative, patterns), gaps.in_subagent_calls(run, before.position))

    return _graded(grader, compare)


@GRADERS.assertion("{path: '**/*.md'}")
def grader_file_exists(run: RunView, grader: FileExistsGrader) -> Observation:
    """A file that the run created matches the glob; with `exists: false`, none does."""
    import regex

    parts = re.split(r"(\*\*/|\*\*|\*|\?)", grader.path)
    glob = regex.compile("".join(WILDCARDS.get(part) or re.escape(part) for part in parts), regex.DOTALL)
    created = graded_text.created_files(run)
    try:
        found = any_of("created", created, lambda path: glob.fullmatch(path, timeout=1))
    except TimeoutError:
        raise NotChecked("the glob takes too long; use fewer stars") from None
    if grader.exists:
        return found
    meant = (
        path for path in created if names_path(f"{grader.path.rstrip('/')}/", path) or names_path(grader.path, path)
    )
    missed = next((f"{path} was made, but this glob names only whole files, with `*` and `?`" for path in meant), None)
    return found.negated().unless(missed, gaps.in_the_run(run))


@GRADERS.assertion("{criteria: The reply gives the total.}", spends_tokens=True)
def grader_llm(run: RunView, grader: LlmGrader) -> Observation:
    """Two of three votes of a judge say that the `focus`, which is like a `target`, meets the `criteria`."""
    focus = grader.focus

    def judge() -> Observation:
        if not isinstance(focus, FileTarget):
            shorten = graded_text.first_and_last_lines if focus == "trace" else graded_text.shortened
            return vote(run, grader.criteria, {focus: shorten(target_text(run, focus))})
        text, images = graded_text.for_a_judge(run, focus)
        return vote(run, grader.criteria, {"files": {focus.path: graded_text.shortened(text)}}, images)

    return _graded(grader, lambda: _kept_or_made(run, grader, focus, judge))


@GRADERS.assertion('{criteria: Takes no more steps., trace: \'{"type":"assistant"}\'}', spends_tokens=True)
def grader_baseline(run: RunView, grader: BaselineGrader) -> Observation:
    """Two of three votes of a judge say that the run meets the `criteria` no worse than the earlier `trace`."""

    def judge() -> Observation:
        if grader.trace is None:
            raise NothingToGrade("the baseline's file does not exist")
        claim = f"The `new` trace meets these criteria at least as well as the `baseline`: {grader.criteria}"
        own = graded_text.first_and_last_lines(target_text(run, "trace"))
        return vote(run, claim, {"baseline": grader.trace, "new": own})

    return _graded(grader, lambda: _kept_or_made(run, replace(grader, trace=None), "trace", judge))


def reads(grader: object) -> Target | None:
    """The part of the run that a grader reads. None for the value of any other assertion."""
    if isinstance(grader, RegexGrader):
        return grader.target
    if isinstance(grader, LlmGrader):
        return grader.focus
    return "trace" if isinstance(grader, BaselineGrader) else None


def invalid_patterns(grader: object) -> Iterator[str]:
    """What is wrong with the grader's patterns. A grader with an invalid one still loads, and fails in each run."""
    if isinstance(grader, ToolOrderGrader):
        yield from (*invalid_patterns(grader.before), *invalid_patterns(grader.after))
    try:
        if isinstance(grader, RegexGrader):
            js_patterns.check_pattern(grader.pattern, grader.flags)
        elif isinstance(grader, CallPattern):
            js_patterns.check_pattern(grader.input_match)
    except ValueError as error:
        yield one_line(str(error), 400)


def empty_alternative(pattern: str) -> str | None:
    """A message for a pattern such as `Total|`. Its grader loads, so that the suite can run, but never passes."""
    outside_groups = re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]", "x", pattern)
    while (shorter := re.sub(r"\([^()]*\)", "x", outside_groups)) != outside_groups:
        outside_groups = shorter
    is_empty = pattern and "" in outside_groups.split("|")
    return f"/{one_line(pattern)}/ has an empty alternative, which matches any text" if is_empty else None


def find_all(pattern: str, flags: str, text: str) -> list[str]:
    try:
        return js_patterns.find_all(pattern, flags, text)
    except ValueError as error:
        raise NotChecked(str(error)) from None


def _graded(grader: object, check: Callable[[], Observation]) -> Observation:
    if problem := next(invalid_patterns(grader), None):
        return Observation(False, problem)
    try:
        return check()
    except NothingToGrade as missing:
        return Observation(False, str(missing))


def _kept_or_made(run: RunView, grader: _Grader, target: Target, make: Callable[[], Observation]) -> Observation:
    """The kept observation, or else a new one, which is kept: a replay has no judge and lacks some files' text."""
    digest = graded_text.digest_of_file(run, target) if isinstance(target, FileTarget) else None
    key = key_for(msgspec.to_builtins(grader), digest)
    return kept(run, key) or keep(run, key, make())


def _long_outputs(run: RunView) -> str:
    return "\n".join(
        call.result.text for call in run.calls if call.result and "Full output saved to: " in call.result.text
    )


def _misnamed(run: RunView, tool: str) -> str | None:
    """Why the name misses a tool: `bash`, `Task` and `Bash|Write` name tools elsewhere in askgate, but not here."""
    meant = next((call.name for call in run.calls if call.name != tool and names_tool(tool, call.name)), None)
    return f"{meant} was called, but this grader takes one exact name" if meant else gaps.in_tool_name(run, tool)


def _as_pattern(call: str | CallPattern) -> CallPattern:
    return CallPattern(call) if isinstance(call, str) else call


def _calls(run: RunView, wanted: CallPattern) -> Iterator[ToolCall]:
    named = (call for call in run.calls if call.name == wanted.tool)
    return (
        call for call in named if not wanted.input_match or find_all(wanted.input_match, "", compact_json(call.input))
    )
