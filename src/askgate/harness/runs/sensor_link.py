"""The sensor in a run's workspace. No other module of the harness imports the sensor."""

from pathlib import Path

from askgate.gates.types import QuestionAnswer
from askgate.harness import events
from askgate.harness.runs.delivery import DeliveryCheck
from askgate.harness.spec import RunSpec
from askgate.sensor.install.installer import prepare_workspace
from askgate.sensor.ledger.status import unresolved_in
from askgate.sensor.ledger.witness import record_harness_answers


def install_sensor(workspace: Path, spec: RunSpec) -> None:
    prepare_workspace(workspace, "generic" if spec.agent_cmd else spec.agent)


def unresolved_questions(workspace: Path) -> list[str]:
    return unresolved_in(workspace, strict=True)


class LedgerLink:
    """Puts the answers that the harness saw arrive into the workspace's ledger."""

    def __init__(self, workspace: Path, run_id: str) -> None:
        self._workspace = workspace
        self._session_id = run_id  # Until the agent tells its own.
        self._delivery = DeliveryCheck()

    def take(self, event: events.Event) -> None:
        if isinstance(event, events.SessionStarted) and event.session_id:
            self._session_id = event.session_id
        self._delivery.take(event)
        for settled in [settled for settled in self._delivery.settled if settled.delivered]:
            self._delivery.settled.remove(settled)
            if not isinstance(settled.answer, QuestionAnswer):
                continue
            call_id, record = settled.call_id or settled.gate.id, settled.record
            for question, answer in settled.answer.joined().items():
                source = "scripted" if question in record.by_rule else record.by
                record_harness_answers(self._workspace, self._session_id, call_id, {question: answer}, source)
