"""From a finished run to a scenario that repeats it."""

import re

import msgspec

from askgate.errors import UsageError
from askgate.gates.types import Answer, QuestionAnswer, QuestionGate
from askgate.harness.cases.interview import NOTICE, Exchange, interview_in
from askgate.harness.cases.scenario import Scenario, as_checks, checks_from_data
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.evidence import collect_evidence, in_managed_folder
from askgate.harness.checks.run_view import RunView
from askgate.harness.runs.delivery import Settled
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.passed_values import given_secrets, redacted_files, with_secrets_by_name
from askgate.harness.runs.pins import pinned_rules
from askgate.harness.runs.summary import LogSummary
from askgate.harness.spec import RunSpec
from askgate.support.redaction import MARKER, Redactor, secrets_in_data

_MOST_OF_A_KIND = 20
_DATE = r"(?<!\d)20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_.:T]?\d)*"  # With any time. The next run has another.


def scaffold(folder: RunFolder, name: str | None, redactor: Redactor) -> Scenario:
    """A scenario that gives the run's answers again, and whose assertions start from what the run did."""
    if not folder.result.exists():
        raise UsageError(f"the run {folder.run_id} has not finished", f"See `askgate status {folder.path}`.")
    spec, evidence = folder.read_spec(), collect_evidence(folder)
    redactor.add(secrets_in_data(msgspec.to_builtins(evidence.events)))
    reading = LogSummary(evidence.events)
    result = reading.result(None)
    chat = [settled for settled in reading.delivery.settled if _is_chat(settled)]
    given = [settled for settled in reading.delivery.settled if not _is_chat(settled) and settled.record.by != "user"]
    interview = interview_in([] if spec.user else list(filter(None, map(_exchange, given))), spec.prompt)
    pinned = [settled for settled in given if _exchange(settled) not in interview.covered]
    rules = pinned_rules(pinned, reading.start.workspace)
    # A denial that was never needed still guards the next run.
    rules += [rule for rule in spec.rules if rule.decide == "deny" and rule not in rules]
    spec = msgspec.structs.replace(
        spec, name=name or spec.name, rules=rules, turn_ends="questions", user=spec.user or interview.user
    )
    spec = spec.overridden({"follow_ups": [text for settled in chat for text in _words(settled.answer)]})
    replies = sum(isinstance(settled.gate, QuestionGate) and settled.gate.prose for settled in given)
    if replies > spec.reply_limit:
        spec = spec.overridden({"max_replies": replies})
    notices = [f"the run failed, so the scenario may too: {failure.message}" for failure in result.verdict.failures[:1]]
    notices += [NOTICE] if interview.user else []
    if evidence.artifacts:  # A file whose name holds a secret is not asserted.
        names = {path: name for path, (name, _) in (redacted_files(folder) or {}).items()}
        evidence.artifacts = [file for file in evidence.artifacts if names.get(file.path, file.path) == file.path]
    assertions = _assertions(RunView(evidence, result), pinned)
    assertions += [Assertion("facts_asked", "all")] if interview.user else []
    return shareable(Scenario(spec=spec, checks=as_checks(assertions), notices=notices), redactor)


def shareable(scenario: Scenario, redactor: Redactor) -> Scenario:
    """The scenario as askgate writes it to a file: secret variables by name, and markers for any other secret."""
    spec, checks = with_secrets_by_name(scenario.spec), [check.as_data() for check in scenario.checks]
    redactor.add(given_secrets(scenario.spec))
    data = redactor.redact_data(msgspec.to_builtins([spec, checks]))
    spec, redacted = msgspec.convert(data[0], RunSpec), checks_from_data(data[1], scenario.source)
    notices = list(map(redactor.redact, scenario.notices))
    if spec.pass_env:
        notices.append(f"a run needs these exported, since only their names are kept: {', '.join(spec.pass_env)}")
    if re.search(MARKER, str(data)):
        notices.append("a secret became a marker, such as redacted-3fa9: put a made-up value there if a run needs one")
    return msgspec.structs.replace(scenario, spec=spec, checks=redacted, notices=notices)


def _is_chat(settled: Settled) -> bool:
    """A message that a channel sent where the agent did not wait for one. It becomes a follow-up."""
    unprompted = isinstance(settled.gate, QuestionGate) and settled.gate.ending != "waits"
    return unprompted and settled.record.by not in ("scripted", "user")


def _exchange(settled: Settled) -> Exchange | None:
    """The question and the reply, if the agent waited on it in prose."""
    gate, words = settled.gate, _words(settled.answer)
    if isinstance(gate, QuestionGate) and gate.prose and gate.ending == "waits" and words:
        return Exchange(gate.questions[0].text, words[0])
    return None


def _words(answer: Answer) -> list[str]:
    return list(answer.joined().values()) if isinstance(answer, QuestionAnswer) else []


def _assertions(run: RunView, pinned: list[Settled]) -> list[Assertion]:
    gates = [settled.gate for settled in pinned if isinstance(settled.gate, QuestionGate) and settled.delivered]
    texts = (question.text for gate in gates for question in gate.questions if question.options)
    questions = dict.fromkeys(text for text in texts if run.workspace not in text)
    answers = sum(gate.ending == "waits" for gate in gates)
    created = (file.path for file in run.evidence.artifacts if file.path not in (run.evidence.inputs or ()))
    made = filter(_is_worth_asserting, created)
    files = list(dict.fromkeys(re.sub(_DATE, "*", path) for path in made))
    return [
        Assertion("result", "success"),
        *(Assertion("question_asked", text) for text in list(filter(None, questions))[:_MOST_OF_A_KIND]),
        *([Assertion("gate_answer_count_min", answers)] if answers else []),
        *(Assertion("file_exists", path) for path in files[:_MOST_OF_A_KIND]),
        *([Assertion("clarify_clean", True)] if run.evidence.unresolved == [] else []),
    ]


def _is_worth_asserting(path: str) -> bool:
    """Hidden files are mostly caches, except those that a skill writes for the agent, such as a command."""
    return "__pycache__/" not in path and "/." not in (path if in_managed_folder(path) else f"/{path}")
