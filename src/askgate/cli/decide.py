import time
from collections.abc import Sequence
from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.cli.envelope import print_envelope
from askgate.cli.run_options import Given, answer_options, fallback_options
from askgate.errors import UsageError
from askgate.gates.describe import describe_source
from askgate.gates.types import Option, Question, QuestionAnswer, QuestionGate
from askgate.gates.wire import answer_to_json, questions_from_json
from askgate.harness import events
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.fallback import FallbackChoice, open_fallback, with_user
from askgate.harness.deciders.protocol import Ask, Decision, Unattended
from askgate.harness.deciders.reader import Reader
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.spec import RunSpec
from askgate.llm.model import model_for
from askgate.llm.spending import Account
from askgate.prose import ending_of
from askgate.support.files import read_text
from askgate.support.json_text import parse_json
from askgate.support.posix import wait_ready
from askgate.support.text import tell

_SAMPLE = "Which format should the report have?"
_SAMPLE_OPTIONS = ("Markdown", "PDF", "HTML")


@click.command()
@click.option("--question", help="The question to send.")
@click.option("--option", "labels", multiple=True, metavar="LABEL", help="An option to offer. Repeat it.")
@click.option("--multi-select", is_flag=True, help="Let several options be chosen.")
@click.option("--gate-file", type=shared.FILE, help='Send these instead: {"questions": [...]}, as in a request.')
@click.option("--ending", metavar="TEXT", help="Only say how a turn that ends so is read: waits, offers or none.")
@click.option(
    "--reader", "with_reader", is_flag=True, help="Let a model read what the rules are not sure of. It costs tokens."
)
@answer_options
@fallback_options()
@shared.output_format
def command(
    question: str | None,
    labels: Sequence[str],
    multi_select: bool,
    gate_file: Path | None,
    ending: str | None,
    with_reader: bool,
    given: Given,
    fallback: FallbackChoice,
    as_json: bool,
) -> None:
    """Try your rules, your simulated user or your channel on a question.

    It takes the path that a real gate takes, but no agent runs. The exit code is 1 if no rule matches.
    """
    if (question is not None or bool(labels) or multi_select) + (gate_file is not None) + (ending is not None) > 1:
        raise UsageError("--question, --gate-file and --ending each say what to try", "Keep one of them.")
    if with_reader and not fallback.decider_llm:  # Then --decider-url is the reader's alone.
        fallback = (
            fallback
            if fallback.decider_dir or fallback.decider_cmd
            else fallback._replace(on_unanswered=fallback.on_unanswered or "fail")
        )
    fallback.check(has_user="user" in given)
    model = model_for("reader", fallback.decider_model, fallback.decider_url)
    reader = Reader(model, Account(), _warn) if with_reader else None
    if ending is not None:
        _read(ending, reader, as_json)
        return
    spec = fallback.with_models(RunSpec(name="decide", prompt="").overridden(given))
    if not (spec.rules or spec.user or fallback.channels or fallback.on_unanswered not in (None, "fail")):
        raise UsageError("there is nothing to try", "Add --answer, --answer-policy, --user or a --decider-... flag.")
    offered = tuple(map(Option, labels or (() if question and spec.user else _SAMPLE_OPTIONS)))
    sample = Question(_SAMPLE if question is None else question, "Sample", offered, multi_select)
    _try(
        QuestionGate("sample-1", _questions_in(gate_file) if gate_file else (sample,)), spec, fallback, reader, as_json
    )


def _warn(event: events.Event) -> None:
    if isinstance(event, events.ReaderFailed):
        tell(f"warning: the reader failed, so only the rules have read it: {event.reason}")


def _read(message: str, reader: Reader | None, as_json: bool) -> None:
    kind, question, is_sure = ending_of(message)
    read = reader.ending(message, time.sleep) if reader and not is_sure else None
    if read:
        kind, question = read, "" if read == "none" else question or message.strip()
    tell(f"{kind}: {question}" if question else kind)
    if not is_sure:
        tell(
            "  read by a model"
            if read
            else "  the rules are not sure" + ("" if reader else "; --reader asks a model, as a live run does")
        )
    if as_json:
        result = {"ending": kind, "question": question or None, "sure": is_sure, "readByModel": bool(read)}
        print_envelope("decide", ok=True, results=[result])


def _questions_in(file: Path) -> tuple[Question, ...]:
    try:
        data = parse_json(read_text(file))
        return questions_from_json(data.get("questions") if isinstance(data, dict) else data)
    except ValueError as error:
        raise UsageError(f"{file}: {error}", "Save a line of `askgate gates` there.") from None


def _try(gate: QuestionGate, spec: RunSpec, fallback: FallbackChoice, reader: Reader | None, as_json: bool) -> None:
    with open_fallback(fallback) as decider:
        chain = Chain(Rulebook(spec.rules, exact_pins=spec.exact_pins), None, with_user(spec.user, decider), reader)
        try:
            decision = chain.decide(Ask(gate, "decide", "This is a sample question from `askgate decide`.", wait_ready))
        except Unattended as error:
            tell(f"✗ {error.message.replace('answers:', 'matches:', 1)}\n  {error.hint}")
            shared.finish([], as_json, ok=False)
            return
        if decision.acknowledge:
            decision.acknowledge()
    _show(gate, decision, as_json)


def _show(gate: QuestionGate, decision: Decision, as_json: bool) -> None:
    assert isinstance(decision.answer, QuestionAnswer)
    for question, answer in decision.answer.joined().items():
        by = describe_source("scripted" if question in decision.by_rule else decision.by)
        tell(f"✓ {question} → {answer} (by {by})")
    for line in (
        *(
            f"pinned as: {wording}{' (matched by a model)' * (text in decision.matched)}"
            for text, wording in decision.reworded.items()
        ),
        *map("warning: {}".format, decision.warnings),
    ):
        tell(f"  {line}")
    if as_json:
        result = {
            "kind": "question",
            "by": decision.by,
            "requestId": gate.id,
            "detail": answer_to_json(gate, decision.answer)["answers"],
            "reworded": " / ".join(decision.reworded.values()) or None,
            "matchedByModel": bool(decision.matched),
            "facts": [name for names in decision.facts.values() for name in names],
            "improvised": decision.improvised,
        }
        print_envelope("decide", ok=True, results=[result])
