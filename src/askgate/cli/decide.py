from collections.abc import Sequence

import click

from askgate.cli import options as shared
from askgate.cli.run_options import fallback_options, rule_options
from askgate.errors import UsageError
from askgate.gates.types import Option, Question, QuestionGate
from askgate.harness.deciders.fallback import FallbackChoice, open_fallback
from askgate.harness.rules import Rule
from askgate.support.text import tell

_SAMPLE = "Which format should the report have?"
_SAMPLE_OPTIONS = ("Markdown", "PDF", "HTML")


@click.command()
@click.option("--question", default=_SAMPLE, help="The question to send.")
@click.option("--option", "labels", multiple=True, metavar="LABEL", help="An option to offer. Repeat it.")
@click.option("--multi-select", is_flag=True, help="Let several options be chosen.")
@rule_options
@fallback_options()
@shared.output_format
@click.pass_context
def command(
    context: click.Context,
    /,
    question: str,
    labels: Sequence[str],
    multi_select: bool,
    rules: list[Rule],
    fallback: FallbackChoice,
    as_json: bool,
) -> None:
    """Try your rules or your channel on one sample question.

    It takes the path that a real gate takes, but no agent runs. The exit code is 1 if no rule matches.
    """
    from askgate.cli.envelope import print_envelope
    from askgate.gates.describe import describe_answer, describe_source
    from askgate.gates.wire import answer_to_json
    from askgate.harness.deciders.chain import Chain
    from askgate.harness.deciders.protocol import Ask
    from askgate.harness.deciders.rulebook import Rulebook
    from askgate.support.posix import wait_ready

    fallback.check()
    rules_only = not fallback.channels and fallback.on_unanswered in (None, "fail")
    if rules_only and not rules:
        raise UsageError("there is nothing to try", "Add --answer, --answer-policy or a --decider-... flag.")
    offered = tuple(map(Option, labels or _SAMPLE_OPTIONS))
    gate = QuestionGate("sample-1", (Question(question, "Sample", offered, multi_select),))
    if rules_only and Rulebook(rules).decide(gate) is None:
        tell(f"✗ no rule matches {question!r}")
        if as_json:
            print_envelope("decide", ok=False, results=[])
        context.exit(1)
    with open_fallback(fallback) as decider:
        ask = Ask(gate, "decide", "This is a sample question from `askgate decide`.", wait_ready)
        decision = Chain(Rulebook(rules), None, decider).decide(ask)
        if decision.acknowledge:
            decision.acknowledge()
    tell(f"✓ {question} → {describe_answer(decision.answer)} (by {describe_source(decision.by)})")
    if as_json:
        detail = answer_to_json(gate, decision.answer)["answers"]
        result = {"kind": "question", "by": decision.by, "requestId": gate.id, "detail": detail}
        print_envelope("decide", ok=True, results=[result])
