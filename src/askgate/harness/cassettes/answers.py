"""Giving a recorded answer again, after checking that today's rules still give it."""

from askgate.errors import UnansweredError
from askgate.gates.describe import describe_answer, describe_gate
from askgate.gates.replies import validate
from askgate.gates.types import Answer, Gate, QuestionAnswer
from askgate.harness.deciders.protocol import Decision
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.events import GateAnswered


def answer_again(gate: Gate, record: GateAnswered, rulebook: Rulebook) -> tuple[Decision, str | None]:
    """The recorded decision, and how the rules now differ from it."""
    answer = validate(gate, record.reply | {"id": gate.id})
    decision = Decision(
        answer,
        "policy" if record.by == "policy" else "replay",
        unasked=record.unasked,
        facts=record.facts,
        improvised=record.improvised,
    )
    try:
        ruled = rulebook.decide(gate, {} if record.by == "llm" or record.by_model else None)
    except UnansweredError as error:
        return decision, error.message
    decision = decision._replace(rules=ruled.rules, reworded=ruled.reworded) if ruled else decision
    if ruled and not _agrees(ruled.answer, answer):
        now, then = describe_answer(ruled.answer), describe_answer(answer)
        return decision, f"the rules now give {now!r} where the recording has {then!r}: {describe_gate(gate)}"
    if _needs_more_rules(record, answer, ruled):
        return decision, f"a rule answered this in the recording, and none does now: {describe_gate(gate)}"
    return decision, None


def _agrees(ruled: Answer, recorded: Answer) -> bool:
    if isinstance(ruled, QuestionAnswer) and isinstance(recorded, QuestionAnswer):
        return ruled.joined().items() <= recorded.joined().items()
    return type(ruled) is type(recorded) and ruled == recorded


def _needs_more_rules(record: GateAnswered, answer: Answer, ruled: Decision | None) -> bool:
    if not isinstance(answer, QuestionAnswer):
        return record.by == "scripted" and ruled is None
    covered = ruled.answer.picks if ruled and isinstance(ruled.answer, QuestionAnswer) else {}
    return not set(answer.picks if record.by == "scripted" else record.by_rule) <= set(covered)
