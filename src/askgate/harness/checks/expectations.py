"""The checks of an `evals.json` case: sentences for a judge, and patterns that need none."""

from typing import Annotated

from msgspec import Meta, Struct

from askgate.harness.checks import gaps
from askgate.harness.checks.graded_text import shortened
from askgate.harness.checks.graders import empty_alternative, find_all
from askgate.harness.checks.judge import judge_claims, keep, kept, key_for
from askgate.harness.checks.kinds import Family, NotChecked, Observation, known, listing
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.workspace_files import plain_text_of
from askgate.harness.options import Text
from askgate.harness.runs.conversation import conversation_text
from askgate.support.js_patterns import check_pattern
from askgate.support.text import one_line

EXPECTATIONS = Family("Expectations")

Sentence = Annotated[str, Meta(min_length=1, description="What a judge should find to be true.")]
_FILES_CHARS = 100_000
_MOST_FILES = 200
_WITHOUT_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".mp3", ".wav", ".mp4", ".woff2", ".pyc")


class OutputCheck(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pattern: Text
    flags: str = ""
    present: bool = True

    def __post_init__(self) -> None:
        check_pattern(self.pattern, self.flags)


@EXPECTATIONS.assertion("The report gives the total for each month.", spends_tokens=True)
def expectation(run: RunView, sentence: Sentence) -> Observation:
    """A judge that sees the whole conversation, its tool calls and the files made finds this true. One call judges
    all of a scenario's expectations."""
    return kept(run, _key(run, sentence)) or _judge_all(run)[sentence]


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
                unread.append(str(missing))
    found = next(filter(None, (find_all(check.pattern, check.flags, text) for text in texts)), [])
    observation = Observation(bool(found), listing("found", found)).expected(check.present)
    observation = observation.unless(empty_alternative(check.pattern))
    return observation if check.present else observation.unless(*unread, gaps.in_the_run(run))


def _key(run: RunView, sentence: str) -> str:
    return key_for(sentence, sorted(artifact.sha256 for artifact in run.evidence.artifacts))


def _judge_all(run: RunView) -> dict[str, Observation]:
    if run.judge_failure:  # Each sentence would otherwise pay for the same failure.
        raise NotChecked(run.judge_failure)
    sentences = list(dict.fromkeys(claim for claim in run.asserted["expectation"] if not kept(run, _key(run, claim))))
    material = {"transcript": shortened(conversation_text(run.evidence.events, "work")), "files": _files(run)}
    try:
        judgements = judge_claims(run, sentences, material)
    except NotChecked as failure:
        run.judge_failure = str(failure)
        raise
    return {
        sentence: keep(run, _key(run, sentence), Observation(judgement.met, one_line(judgement.reason, 1000)))
        for sentence, judgement in zip(sentences, judgements, strict=True)
    }


def _files(run: RunView) -> dict[str, str]:
    """The texts of the files made, cut to fit. What small files leave of their share goes to the large ones."""
    artifacts = sorted(run.evidence.artifacts, key=lambda artifact: artifact.path.count("/"))[:_MOST_FILES]
    shown, left = {}, _FILES_CHARS
    for number, artifact in enumerate(sorted(artifacts, key=lambda artifact: artifact.bytes)):
        share = max(left // (len(artifacts) - number), 10)
        try:
            shown[artifact.path] = shortened(plain_text_of(run, artifact.path), share * 4 // 5, share // 5)
        except NotChecked:
            shown[artifact.path] = f"[{artifact.bytes} bytes, not shown]"
        left -= len(shown[artifact.path])
    more = len(run.evidence.artifacts) - len(artifacts)
    return shown | ({"...": f"[{more} more files]"} if more else {})
