"""Reading the cassettes of cowork-harness, which hold Claude Code's own lines."""

from collections.abc import Iterator
from typing import Any, cast

import msgspec
from msgspec import Struct

from askgate import prose
from askgate.errors import UsageError
from askgate.gates.types import DialogGate, ElicitGate, Gate, Json, PermissionGate, Question, QuestionGate, picks_in
from askgate.gates.wire import ReplyJson
from askgate.harness import events
from askgate.harness.agents.claude.stream import ClaudeStream
from askgate.harness.checks.evidence import Artifact, Evidence
from askgate.harness.events import Event
from askgate.harness.runs.folder import VERSION
from askgate.support.json_text import parse_json


class _Artifact(Struct):
    path: str
    bytes: int = 0
    sha256: str = ""
    body: str | None = None
    encoding: str | None = None
    truncated: bool = False


class _Cassette(Struct, rename="camel"):
    scenario: Json
    events: list[str]
    control_out: list[str] = []
    artifacts: list[_Artifact] | None = None
    user_visible_roots: list[str] = msgspec.field(default_factory=lambda: ["outputs"])
    pre_run_hashes: dict[str, str | None] | None = None
    pre_run_origin: str = "local-walk"  # Any other says that the files could not be read before the run.


def read_cowork_cassette(text: str, version: int, source: str) -> tuple[Json, Evidence]:
    """A cassette's scenario and evidence. Raises `ValueError` for a damaged one.

    Its answers stand as recorded, so its rules are left behind.
    """
    if not 9 <= version <= 12:
        raise UsageError(
            f"{source} is a cowork-harness cassette of version {version}; askgate reads 9 to 12",
            "Record its scenario with `askgate record`.",
        )
    theirs = msgspec.json.decode(text, type=_Cassette)
    scenario: Json = {key: theirs.scenario[key] for key in ("name", "prompt", "assert") if key in theirs.scenario}
    if theirs.scenario.get("expect_denied"):
        message = f"{source}: `expect_denied` needs the emulation of the Cowork app, which askgate does not have"
        raise UsageError(message, "Record the scenario without it.")
    before = theirs.pre_run_hashes if theirs.pre_run_origin == "local-walk" else None
    inputs = None if before is None else {path: sha or "" for path, sha in before.items()}
    artifacts = [
        Artifact(file.path, file.bytes, file.sha256, None if file.truncated or file.encoding == "base64" else file.body)
        for file in theirs.artifacts or ()
    ]
    files = None if theirs.artifacts is None else {file.path: file.sha256 for file in artifacts}
    log, folders = list(_events(theirs)), theirs.user_visible_roots
    return scenario, Evidence(events=log, inputs=inputs, files=files, listed_folders=folders, artifacts=artifacts)


def _events(theirs: _Cassette) -> Iterator[Event]:
    responses = dict(_responses(theirs.control_out))
    stream, last_turn = ClaudeStream(prose), None
    yield events.RunStarted(VERSION, "", str(theirs.scenario.get("name", "")), "claude", "", False, "recorded")
    yield events.UserSaid(str(theirs.scenario.get("prompt", "")))
    for event in (output for line in theirs.events for output in stream.read(line) if not isinstance(output, dict)):
        yield event
        if isinstance(event, events.TurnEnded):
            last_turn = event
        elif isinstance(event, events.GateOpened):
            gate = event.gate
            if reply := _reply(gate, responses.get(gate.id)):
                yield events.GateAnswered(cast(ReplyJson, {"id": gate.id} | reply), "replay")
    if last_turn and (question := prose.waiting_question(last_turn.text)):
        yield events.Stalled(question)
    yield events.RunEnded()


def _responses(lines: list[str]) -> Iterator[tuple[str, Json]]:
    for line in lines:
        match parse_json(line):
            case {"type": "control_response", "response": {"request_id": str(request_id), "response": dict(body)}}:
                yield request_id, body


def _reply(gate: Gate, response: Json | None) -> Json | None:
    match gate, response:
        case QuestionGate() as asked, {"updatedInput": {"answers": dict(answers)}}:
            if all(answers.get(question.text) for question in asked.questions):
                return {"answers": {part.text: _value(part, str(answers[part.text])) for part in asked.questions}}
        case PermissionGate(), {"behavior": behavior}:
            return {"behavior": behavior}
        case DialogGate(), {"behavior": behavior}:
            return {"behavior": "cancelled" if behavior == "cancelled" else "ok"}
        case ElicitGate(), {"action": action, **rest}:
            return {"action": action, "content": rest.get("content")}
    return None


def _value(question: Question, joined: str) -> Any:
    """A question's value in a reply's `answers`."""
    picks = picks_in(question, joined)
    if picks[0].own_words:
        return {"text": joined}
    return [pick.text for pick in picks] if question.multi_select else joined
