"""The assertions on what the agent said."""

from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, Observation, listing
from askgate.harness.checks.matching import LiteralText, Pattern, containing, listed, matching, quoted
from askgate.harness.checks.rubrics import Rubric, judgements_on
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.workspace_files import find, none_found

TRANSCRIPT = Family("What the agent said")


@TRANSCRIPT.assertion("Report written")
def transcript_contains(run: RunView, text: LiteralText) -> Observation:
    """The main agent said this text. Tool calls, their results and sub-agents' words are not searched."""
    return _said(run, containing(text, run.transcript))


@TRANSCRIPT.assertion("I assumed")
def transcript_not_contains(run: RunView, text: LiteralText) -> Observation:
    """The main agent never said this text."""
    return transcript_contains(run, text).negated().unless(gaps.in_the_run(run))


@TRANSCRIPT.assertion(r"'\d+ rows'")
def transcript_matches(run: RunView, pattern: Pattern) -> Observation:
    """Something that the main agent said matches this pattern."""
    return _said(run, matching(pattern, run.transcript))


@TRANSCRIPT.assertion("sorry|unable")
def transcript_not_matches(run: RunView, pattern: Pattern) -> Observation:
    """Nothing that the main agent said matches this pattern."""
    return transcript_matches(run, pattern).negated().unless(gaps.in_the_run(run))


@TRANSCRIPT.assertion("{rubric: [Names the format, Explains the rounding], files: [outputs/*.md]}", spends_tokens=True)
def semantic_matches(run: RunView, rubric: Rubric) -> Observation:
    """A model finds that the run meets `min_pass` of the `rubric`'s claims (default: all). It reads the user's and the
    main agent's messages, the questions with their answers, and `files`, each of which must exist. `judge_model`
    defaults to Sonnet. A cassette keeps the verdicts."""
    found = {glob: find(run, glob) for glob in listed(rubric.files)}
    if missing := [glob for glob, paths in found.items() if not paths]:
        return Observation(False, f"there is no {missing[0]}; {none_found(run).evidence}")
    judgements = judgements_on(rubric, sorted({path for paths in found.values() for path in paths}), run)
    judged = zip(rubric.claims, judgements, strict=True)
    unmet = [f"{claim} ({judgement.reason})" for claim, judgement in judged if not judgement.met]
    met = len(judgements) - len(unmet)
    return Observation(met >= rubric.needed, f"{met} of {len(judgements)} met; {listing('not met', unmet)}")


def _said(run: RunView, excerpt: str | None) -> Observation:
    if not run.transcript:
        return Observation(excerpt is not None, "the agent said nothing")
    ending = run.transcript if len(run.transcript) <= 300 else "…" + run.transcript[-298:]
    return Observation(excerpt is not None, f"the agent said {excerpt or quoted(ending)}")
