"""The plain replay: a cassette's events go through the live rules, verdict and assertions. Nothing runs."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from askgate.errors import UnansweredError, UsageError
from askgate.gates.describe import describe_gate
from askgate.gates.labels import InvalidReply
from askgate.gates.replies import validate
from askgate.gates.types import Answer, Gate, PermissionGate, Question, QuestionAnswer
from askgate.harness import events
from askgate.harness.cases.scenario import Scenario, scenario_from_data
from askgate.harness.cassettes import version_1
from askgate.harness.cassettes.format import RECORD_AGAIN, Cassette, write_cassette
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.deciders.pinned import Candidate, PinReading
from askgate.harness.deciders.protocol import Decision
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.events import Event, GateAnswered
from askgate.harness.rules import Rule
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.verdict import Failure, Findings
from askgate.llm.model import Model
from askgate.prose import are_alike, counterpart


def stored_scenario(cassette: Cassette, path: Path) -> Scenario:
    return scenario_from_data(cassette.scenario, path.absolute().parent, str(path))


def replay_cassette(cassette: Cassette, path: Path, scenario: Scenario) -> tuple[RunResult, Evidence]:
    """The result and the evidence of a replay. `scenario` can bring other rules and assertions than those stored."""
    log, differences = rebuilt_log(cassette, path, scenario)
    result, evidence = LogSummary(log).result(out_dir=None), cassette.evidence(log)
    result.add(Findings(failures=[Failure("answer", difference) for difference in differences]))
    found = check_assertions(scenario.assertions, evidence, result)
    named = [check.named(outcome) for check, outcome in zip(scenario.scored_checks, found.assertions, strict=True)]
    result.add(replace(found, assertions=named))
    result.error = None  # A recorded fault fails the verdict, but it is no fault of this replay.
    return result, evidence


def failures_in_replay(cassette: Cassette, path: Path) -> list[Failure]:
    """The failures of a replay by the cassette's own assertions and rules."""
    result, _ = replay_cassette(cassette, path, stored_scenario(cassette, path))
    return list(result.verdict.failures)


def add_verdicts(cassette: Cassette, path: Path, scenario: Scenario, judge: Model) -> Findings:
    """Ask a model for the verdicts that the cassette lacks, and save them in it."""
    if not version_1.treatment_of(cassette).takes_new_verdicts:
        raise UsageError(f"{path} has an older format, which cannot take new verdicts", "Record it again.")
    result, evidence = replay_cassette(cassette, path, scenario)
    evidence.judgements = dict(cassette.judgements)
    judged = [assertion for assertion in scenario.assertions if assertion.kind.spends_tokens]
    found = check_assertions(judged, evidence, result, judge=judge, skill_files=scenario.judges_skill_files)
    if evidence.judgements != cassette.judgements:
        cassette.judgements = evidence.judgements
        write_cassette(cassette, path)
    problems = [check.evidence for check in found.assertions if check.outcome == "not checked"]
    return Findings(warnings=problems, spent=found.spent)


def rebuilt_log(cassette: Cassette, path: Path, scenario: Scenario) -> tuple[list[Event], list[str]]:
    """The events with their answers given again, and where the rules now differ from those."""
    spec = scenario.spec
    rulebook = Rulebook(spec.rules, exact_pins=spec.exact_pins)
    gates: dict[str, Gate] = {}
    log: list[Event] = []
    differences: list[str] = []
    try:
        for event in cassette.events:
            match event:
                case events.RunStarted():
                    event = replace(
                        event,
                        run_id=str(path),
                        name=spec.name,
                        model="recorded",
                        rules=[str(rule) for rule in spec.rules],
                        allow_stall=spec.allow_stall,
                        facts=spec.user.is_required if spec.user else None,
                        knows=spec.user.texts if spec.user else {},
                    )
                case events.GateOpened():
                    gates[event.request["id"]] = event.gate
                case events.GateWithdrawn():
                    gates.pop(event.id, None)
                case events.GateAnswered():
                    decision, difference = answer_again(gates.pop(event.reply["id"]), event, rulebook)
                    differences += filter(None, [difference])
                    event = replace(
                        event,
                        by=decision.by,
                        rules=list(decision.rules),
                        by_rule=[],
                        by_model=False,
                        matched={},
                        reworded=dict(decision.reworded),
                    )
            log.append(event)
    except InvalidReply as error:
        raise UsageError(f"{path} holds an invalid answer: {error.message}", RECORD_AGAIN) from None
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is damaged: a gate and its answer do not match ({error})", RECORD_AGAIN) from None
    return log, [*differences, *_new_denials(cassette.events, spec.rules)]


def _new_denials(log: Sequence[Event], rules: Sequence[Rule]) -> Iterator[str]:
    """A sentence for each call that ran without a gate, and that a rule added since the recording would deny."""
    old = {rule for event in log if isinstance(event, events.RunStarted) for rule in event.rules}
    added = {position for position, rule in enumerate(rules) if rule.decide == "deny" and str(rule) not in old}
    if not added:
        return
    ran = {event.id for event in log if isinstance(event, events.ToolReturned) and not event.is_error}
    ran -= {event.call_id for event in log if isinstance(event, events.GateOpened)}
    rulebook = Rulebook(rules)
    for call in (event for event in log if isinstance(event, events.ToolCalled)):
        if rulebook.may_deny(call.name, call.input):
            ruled = rulebook.decide(gate := PermissionGate(call.id, call.name, call.input))
            if ruled and added.intersection(ruled.rules) and call.id in ran:
                yield f"the rules now deny a call that ran in the recording: {describe_gate(gate)}"


def answer_again(gate: Gate, record: GateAnswered, rulebook: Rulebook) -> tuple[Decision, str | None]:
    """The recorded decision, and how the rules now differ from it."""
    answer = validate(gate, record.reply | {"id": gate.id})
    decision = Decision(
        answer,
        "policy" if record.by == "policy" else "replay",
        unasked=record.unasked,
        facts=record.facts,
        items=record.items,
        improvised=record.improvised,
    )
    try:
        ruled = rulebook.decide(
            gate, {} if record.by == "llm" or record.by_model else None, partial(_as_recorded, record, answer)
        )
    except UnansweredError as error:
        return decision, error.message
    decision = decision._replace(rules=ruled.rules, reworded=ruled.reworded) if ruled else decision
    was_overruled = isinstance(gate, PermissionGate) and record.rules and record.by != "scripted"  # By a hidden path.
    if ruled and not was_overruled and not _agrees(ruled.answer, answer):
        from askgate.harness.runs.passed_values import describe_without_secrets

        now, then = describe_without_secrets(gate, ruled.answer), describe_without_secrets(gate, answer)
        return decision, f"the rules now give {now!r} where the recording has {then!r}: {describe_gate(gate)}"
    if not was_overruled and _needs_more_rules(record, answer, ruled):
        return decision, f"a rule answered this in the recording, and none does now: {describe_gate(gate)}"
    return decision, None


def _as_recorded(
    record: GateAnswered, answer: Answer, question: Question, candidates: Sequence[Candidate]
) -> PinReading | None:
    """The match that the recording made, while its pin has the same wording and picks the same labels."""
    picks = answer.picks.get(question.text, ()) if isinstance(answer, QuestionAnswer) else ()
    labels = [pick.text for pick in picks]
    for candidate in candidates:
        if candidate.pin.question != record.reworded.get(question.text):
            continue
        if question.text in record.matched:
            is_unchanged = candidate.wanted == record.matched[question.text]
        else:  # The rules of 0.1 took a label for one that was only alike.
            now = [counterpart(label, question) for label in candidate.wanted]
            is_unchanged = all(
                found in labels if found else any(are_alike(label, old) for old in labels)
                for label, found in zip(candidate.wanted, now, strict=True)
            )
        if is_unchanged:
            return PinReading(candidate, labels if candidate.wanted else [])
    return None


def _agrees(ruled: Answer, recorded: Answer) -> bool:
    if isinstance(ruled, QuestionAnswer) and isinstance(recorded, QuestionAnswer):
        return ruled.joined().items() <= recorded.joined().items()
    return type(ruled) is type(recorded) and ruled == recorded


def _needs_more_rules(record: GateAnswered, answer: Answer, ruled: Decision | None) -> bool:
    if not isinstance(answer, QuestionAnswer):
        return record.by == "scripted" and ruled is None
    covered = ruled.answer.picks if ruled and isinstance(ruled.answer, QuestionAnswer) else {}
    return not set(answer.picks if record.by == "scripted" else record.by_rule) <= set(covered)
