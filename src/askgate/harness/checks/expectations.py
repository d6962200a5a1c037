"""The checks of an `evals.json` case: sentences for a judge, and patterns that need none."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from askgate.errors import UsageError
from askgate.gates.types import Json
from askgate.harness.checks import gaps
from askgate.harness.checks.evidence import Artifact
from askgate.harness.checks.graded_text import shortened
from askgate.harness.checks.graders import empty_alternative, find_all
from askgate.harness.checks.judge import judge_claims, keep, kept, key_for
from askgate.harness.checks.kinds import Family, NotChecked, Observation, known, listing
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.workspace_files import MissingReader, UnknownEncoding, plain_text_of
from askgate.harness.options import Text
from askgate.harness.runs.conversation import conversation_text
from askgate.support.files import read_text
from askgate.support.js_patterns import check_pattern
from askgate.support.text import one_line

EXPECTATIONS = Family("Expectations")

Sentence = Annotated[str, Meta(min_length=1, description="What a judge should find to be true.")]
_TRANSCRIPT_CHARS = 200_000
_FILES_CHARS = 100_000
_SKILL_CHARS = 50_000
_MOST_FILES = 200
_WITHOUT_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".mp3", ".wav", ".mp4", ".woff2", ".pyc")


class Expectation(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    text: Sentence
    expected_output: Annotated[str, Meta(description="A description of a good result, as the judge's reference.")] = ""


class OutputCheck(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pattern: Text
    flags: str = ""
    present: bool = True

    def __post_init__(self) -> None:
        check_pattern(self.pattern, self.flags)


@EXPECTATIONS.assertion("The report gives the total for each month.", spends_tokens=True)
def expectation(run: RunView, wanted: Sentence | Expectation) -> Observation:
    """A judge that sees the whole conversation, its tool calls, the files made and the skill's text finds this true.
    With `{text, expected_output}` it has a reference too. One call judges all of a scenario's expectations."""
    wanted = _as_expectation(wanted)
    return kept(run, _key(run, wanted)) or _judge_all(run, wanted.expected_output)[wanted]


@EXPECTATIONS.assertion("{pattern: TODO, flags: i, present: false}")
def output_pattern(run: RunView, check: OutputCheck) -> Observation:
    """The JavaScript `pattern` is in what the agent said or in a text file that it made or changed; with
    `present: false`, in none of them. Absence is not checked if such a file cannot be searched, such as a PDF."""
    known(run.evidence.files, "the workspace's files")
    texts, unread = [run.transcript], []
    for path in (artifact.path for artifact in run.evidence.artifacts):
        try:
            texts.append(plain_text_of(run, path))
        except NotChecked as missing:
            if not path.lower().endswith(_WITHOUT_TEXT):
                unread.append(missing)
    found = next(filter(None, (find_all(check.pattern, check.flags, text) for text in texts)), [])
    if not found and (with_words := [gap for gap in unread if isinstance(gap, MissingReader | UnknownEncoding)]):
        raise with_words[0]  # The pattern may be among them.
    observation = Observation(bool(found), listing("found", found)).expected(check.present)
    observation = observation.unless(empty_alternative(check.pattern))
    return observation if check.present else observation.unless(*map(str, unread), gaps.in_the_run(run))


def _as_expectation(written: str | Expectation) -> Expectation:
    return Expectation(written) if isinstance(written, str) else written


def _key(run: RunView, wanted: Expectation) -> str:
    made = sorted(artifact.sha256 for artifact in run.evidence.artifacts)
    return key_for(wanted.text, made, *filter(None, [wanted.expected_output]))


def _judge_all(run: RunView, expected_output: str) -> dict[Expectation, Observation]:
    """The observation of each expectation that has this reference and is yet to be judged."""
    asserted = dict.fromkeys(map(_as_expectation, run.asserted["expectation"]))
    due = [
        wanted for wanted in asserted if wanted.expected_output == expected_output and not kept(run, _key(run, wanted))
    ]
    judgements = judge_claims(
        run, [wanted.text for wanted in due], material_of(run, expected_output) if run.judge else {}
    )
    return {
        wanted: keep(run, _key(run, wanted), Observation(judgement.met, one_line(judgement.reason, 1000)))
        for wanted, judgement in zip(due, judgements, strict=True)
    }


def material_of(run: RunView, expected_output: str = "") -> Json:
    """The run as a judge sees it: the conversation with its calls, and the files made."""
    background = {"skill": _fitted(dict(_skill_texts(run)), _SKILL_CHARS), "expected_output": expected_output}
    transcript = conversation_text(run.evidence.events, "work", _TRANSCRIPT_CHARS)
    artifacts = sorted(run.evidence.artifacts, key=lambda artifact: artifact.path.count("/"))
    files = _fitted({artifact.path: _shown(run, artifact) for artifact in artifacts[:_MOST_FILES]}, _FILES_CHARS)
    if more := len(artifacts[_MOST_FILES:]):
        files["..."] = f"[{more} more files]"
    given = {key: value for key, value in background.items() if value}
    return given | {"transcript": shortened(transcript, _TRANSCRIPT_CHARS), "files": files}


def _skill_texts(run: RunView) -> Iterator[tuple[str, str]]:
    """Each file's text, under a name that is the same in any copy of the skill."""
    for number, file in enumerate(run.skill_files, 1):
        try:
            yield f"{number}. {Path(file).name}", read_text(file)
        except UsageError as error:
            raise NotChecked(f"the judge cannot read the skill: {error.message}") from None


def _shown(run: RunView, artifact: Artifact) -> str:
    try:
        return plain_text_of(run, artifact.path)
    except MissingReader:
        raise
    except NotChecked as unread:
        return f"[{artifact.bytes} bytes, not shown: {unread}]"


def _fitted(texts: dict[str, str], chars: int) -> dict[str, str]:
    """The texts, cut to `chars` in all. What short ones leave of their share goes to the long ones."""
    shown: dict[str, str] = {}
    for name in sorted(texts, key=lambda name: len(texts[name])):
        shown[name] = shortened(texts[name], max(chars // (len(texts) - len(shown)), 10))
        chars -= len(shown[name])
    return {name: shown[name] for name in texts}
