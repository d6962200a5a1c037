"""From a finished run to a scenario that repeats it."""

import msgspec

from askgate.errors import UsageError
from askgate.harness.assertions.assertion import Assertion
from askgate.harness.assertions.evidence import collect_evidence, is_housekeeping
from askgate.harness.assertions.observed import Observed
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.pins import pinned_rules
from askgate.harness.runs.summary import LogSummary
from askgate.harness.scenarios.scenario import Scenario
from askgate.harness.spec import RunSpec

_MOST_OF_A_KIND = 20
_REWORDING = (
    "a model words its questions anew in each run: before you record, cut each `when_question`, `question_asked` "
    "and `choose` down to what will stay, such as `format` and `PDF`"
)


def scaffold(folder: RunFolder, name: str | None = None) -> Scenario:
    """Its rules give the run's answers again, and its assertions start from what the run did."""
    if not folder.result.exists():
        raise UsageError(f"the run {folder.run_id} has not finished", f"See `askgate status {folder.path}`.")
    spec, evidence = folder.read(folder.spec, RunSpec), collect_evidence(folder)
    reading = LogSummary(evidence.events)
    result = reading.result(None)
    rules = pinned_rules(reading.delivery.settled, reading.start.workspace)
    # A denial that was never needed still guards the next run.
    rules += [rule for rule in spec.rules if rule.decide == "deny" and rule not in rules]
    spec = msgspec.structs.replace(spec, name=name or spec.name, rules=rules)
    notices = [f"the run failed, so the scenario may too: {failure.message}" for failure in result.verdict.failures[:1]]
    if result.model == "live" and any(rule.when_question for rule in rules):
        notices.append(_REWORDING)
    return Scenario(spec=spec, assertions=_assertions(Observed(evidence, result)), notices=notices)


def _assertions(run: Observed) -> list[Assertion]:
    questions = dict.fromkeys(asked.question.text for asked in run.questions if asked.question.options)
    answers = sum(decision.kind == "question" and decision.delivered for decision in run.result.decisions)
    files = [one.path for one in run.evidence.artifacts if _is_worth_asserting(one.path)]
    return [
        Assertion("result", "success"),
        *(Assertion("question_asked", text) for text in list(filter(None, questions))[:_MOST_OF_A_KIND]),
        *([Assertion("gate_answer_count_min", answers)] if answers else []),
        *(Assertion("file_exists", path) for path in files[:_MOST_OF_A_KIND]),
        *([Assertion("clarify_clean", True)] if run.evidence.unresolved == [] else []),
    ]


def _is_worth_asserting(path: str) -> bool:
    """Hidden files are mostly caches, except those that a skill writes for the agent, such as a command."""
    return "/." not in (path if is_housekeeping(path) else f"/{path}")
