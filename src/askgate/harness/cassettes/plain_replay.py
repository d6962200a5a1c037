"""The plain replay: a cassette's events go through the live rules, verdict and assertions. Nothing runs."""

from pathlib import Path

from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.gates.labels import InvalidReply
from askgate.gates.types import Gate
from askgate.harness import events
from askgate.harness.cases.scenario import Scenario, scenario_from_data
from askgate.harness.cassettes.answers import answer_again
from askgate.harness.cassettes.format import RECORD_AGAIN, Cassette
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.events import Event
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.verdict import Failure, Findings


def stored_scenario(cassette: Cassette, path: Path) -> Scenario:
    return scenario_from_data(cassette.scenario, path.absolute().parent, str(path))


def replay_cassette(cassette: Cassette, path: Path, scenario: Scenario) -> tuple[RunResult, Evidence]:
    """`scenario` can bring other rules and assertions than the cassette's own."""
    log, differences = rebuilt_log(cassette, path, scenario)
    result, evidence = LogSummary(log).result(out_dir=None), cassette.evidence(log)
    result.add(Findings(failures=[Failure("answer", difference) for difference in differences]))
    result.add(check_assertions(scenario.assertions, evidence, result))
    result.error = None  # A recorded fault fails the verdict, but it is no fault of this replay.
    return result, evidence


def failures_in_replay(cassette: Cassette, path: Path) -> list[Failure]:
    """By the cassette's own assertions and rules."""
    result, _ = replay_cassette(cassette, path, stored_scenario(cassette, path))
    return list(result.verdict.failures)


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
                        reworded=dict(decision.reworded),
                    )
            log.append(event)
    except InvalidReply as error:
        raise UsageError(f"{path} holds an invalid answer: {error.message}", RECORD_AGAIN) from None
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is damaged: a gate and its answer do not match ({error})", RECORD_AGAIN) from None
    return log, differences
