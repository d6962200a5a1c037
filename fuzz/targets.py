"""Each target gives bytes to a reader, and what it accepts to the code behind it.

A reader may refuse in its own way. Any other exception is a finding. Files go to the working folder.
"""

import json
import shutil
from contextlib import redirect_stderr, suppress
from io import StringIO
from pathlib import Path

import msgspec

from askgate import prose
from askgate.cli.hook_entry import projects_around
from askgate.errors import UnansweredError, UsageError
from askgate.gates.describe import describe_answer, describe_gate
from askgate.gates.replies import parse_reply, validate
from askgate.gates.types import EndConversation, PermissionGate
from askgate.gates.wire import answer_to_json, gate_from_json
from askgate.harness import events
from askgate.harness.agents.claude import control
from askgate.harness.agents.claude.stream import ClaudeStream, ProtocolError
from askgate.harness.cases.from_transcript import scenario_from
from askgate.harness.cases.importers.location import Trust
from askgate.harness.cases.importers.suites import load_suites
from askgate.harness.cases.lint import lint
from askgate.harness.cases.loading import load_scenario
from askgate.harness.cases.scenario import scenario_from_data, scenario_to_data
from askgate.harness.cassettes.api import replay_file
from askgate.harness.deciders.fallback import First
from askgate.harness.deciders.policy import PermissionPolicy
from askgate.harness.deciders.protocol import Ask
from askgate.harness.report.conversation import run_text
from askgate.harness.report.differences import differences
from askgate.harness.report.html.rendering import render
from askgate.harness.report.stored import open_run
from askgate.harness.report.terminal import footer
from askgate.harness.runs.pins import pin_arguments
from askgate.harness.runs.summary import LogSummary
from askgate.sensor import hosts
from askgate.sensor.audit.conversations import Dialogue, History
from askgate.sensor.audit.report import Report
from askgate.sensor.hooks.turn import read_turn
from askgate.sensor.ledger import plain_layout
from askgate.sensor.ledger.project import Project, Scope
from askgate.sensor.ledger.reading import parse_any_layout, read_ledger
from askgate.sensor.ledger.witness import Witness
from askgate.sensor.ledger.writing import save
from askgate.support.files import decode_text
from askgate.support.json_text import is_cut_short, json_line, parse_json
from askgate.support.redaction import Redactor
from askgate.support.yaml_types import dump_yaml
from askgate.transcripts.files import read_conversation
from fuzz.model_targets import MODEL_TARGETS
from fuzz.suite_samples import SUITE_FILES


def stream(data):
    """A JSON list stands for its items, one a line."""
    lines, reader, log = data.decode(errors="replace").split("\n"), ClaudeStream(prose, lambda *_: True), []
    with suppress(ValueError, TypeError, RecursionError):
        lines = [json.dumps(line) for line in json.loads(data)]
    with suppress(ProtocolError):
        for output in (output for line in lines for output in reader.read(line)):
            if isinstance(output, dict):
                msgspec.json.encode(output)
            else:
                log += [output, *_reaction(output)]
    reading = LogSummary(msgspec.json.decode(msgspec.json.encode(log), type=list[events.Event]))
    footer(reading.result("out")).encode()
    pin_arguments(reading.delivery.settled, "/runs/1/work", Path("answers.yaml"))


def _reaction(event):
    """What a run with `--on-unanswered first` does."""
    if isinstance(event, events.TurnEnded):
        prose.waiting_question(event.text)
    if isinstance(event, events.GateOpened):
        ask = Ask(gate := event.gate, "run", "", None)
        json_line(ask.request).encode()
        if isinstance(gate, PermissionGate):
            PermissionPolicy(Path.cwd(), (), False, ()).allows(gate)
        with suppress(UnansweredError), redirect_stderr(StringIO()):
            return [events.GateAnswered(answer_to_json(gate, First().decide(ask).answer), "first")]
    return []


def replies(data):
    """The bytes alone, and if they are a request with its reply, the reply to that request."""
    is_cut_short(data.decode(errors="ignore"))
    try:
        request, reply = parse_reply(data)
        gate = gate_from_json(request)
    except (UsageError, ValueError, TypeError):
        return
    try:
        answer = validate(gate, reply, shorthand=len(data) % 2)
    except UsageError:
        return
    assert validate(gate, parse_reply(json_line(answer_to_json(gate, answer)).encode())) == answer
    f"{describe_gate(gate)}{describe_answer(answer)}".encode()
    if not isinstance(answer, EndConversation):
        msgspec.json.encode(control.answer_response(gate, answer, {}))


def hooks(data):
    """Every host reads the payload, and one that finds an answer in it has that witnessed."""
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        return
    if not isinstance(payload, dict):
        return
    project, seen = Project(Path.cwd()), set()
    for host in hosts.every():
        hosts.named(host.sender(payload))
        projects_around(host.folders(payload))
        call, questions = (host.session_id(payload), host.call_id(payload)), host.questions(payload)
        seen |= {(*call, *pair) for pair in host.answers(payload).items() if pair[0] in questions and pair[1].strip()}
    for session_id, call_id, question, answer in sorted(seen)[:1]:
        Witness(project, session_id, call_id, "ask").answered(question, answer)
        (scope,) = project.all_sessions()
        assert [entry["evidence"] for entry in read_ledger(scope.path)] == ["witnessed"]
        Path(scope.path).unlink()


def cassettes(data):
    with suppress(UsageError):
        result = replay_file(_saved("a.cassette.json", data))
        footer(result).encode()
        msgspec.json.encode(result)


def scenarios(data):
    """One that loads can also be kept in a cassette, and read from there."""
    path = _saved("a.scenario.yaml", data)
    lint(path)
    try:
        scenario = load_scenario(path)
    except UsageError:
        return
    _require_storable(scenario)


def _require_storable(scenario):
    frozen = parse_json(msgspec.json.encode(scenario_to_data(scenario, Path.cwd())).decode())
    assert scenario_from_data(frozen, Path.cwd(), "a").assertions == scenario.assertions


def ledgers(data):
    """The quick reader agrees with the YAML parser, and adding a question changes no other."""
    path = str(_saved("clarify.yaml", data))
    try:
        text, before = decode_text(data, path), read_ledger(path)
    except UsageError:
        return
    if (located := plain_layout.parse(text)) is not None:
        assert located == parse_any_layout(text, path)
    added = {"question": text[-40:] + "?", "status": "open"}
    try:
        save(Scope("change", "a", path), "a new id", added)
    except UsageError:
        assert Path(path).read_bytes() == data
    else:
        assert read_ledger(path) == [*before, {"id": "a new id"} | added]


def suites(data):
    """Each case loads or has an error. Without trust, none starts a program. Each can be kept in a cassette."""
    try:
        files = {name: content for name, content in json.loads(data).items() if name in SUITE_FILES}
    except (ValueError, AttributeError, RecursionError):
        files = dict.fromkeys(SUITE_FILES, data)
    shutil.rmtree(plugin := Path("shop").absolute(), ignore_errors=True)
    plugin.mkdir()
    for name, content in files.items():
        _saved(plugin / name, _as_file(name, content))
    cases, errors = load_suites([plugin], Trust())
    assert all(error.hint for error in errors)
    for case in cases:
        assert not (case.scenario.spec.setup or case.scenario.spec.agent_cmd or case.scenario.spec.mcp_config)
        _require_storable(case.scenario)


def _as_file(name, content):
    match content:
        case bytes():
            return content
        case [front, str(body)] if name.endswith(".md"):
            return f"---\n{json.dumps(front)}\n---\n{body}".encode(errors="surrogatepass")
    return json.dumps(content).encode()


def transcripts(data):
    """A JSON list stands for its items, one a line. The hook, `audit` and `scaffold` read it."""
    records = []
    with suppress(ValueError, TypeError, RecursionError):
        records = list(json.loads(data))
        data = "".join(json.dumps(record) + "\n" for record in records).encode()
    path = _saved("a.jsonl", data)
    for host in ("claude", "codex", "gemini", "opencode"):
        source = records if host == "opencode" else str(path)
        first = read_turn(host, source)
        again = read_turn(host, source, json.loads(json.dumps(first.bookmark)))
        assert not {*map(str, first.findings)} & {*map(str, again.findings)}
    report = Report(History([path]))
    assert "\x1b" not in report.text()
    report.text().encode()
    render("audit.html", report=report)
    with suppress(UsageError):
        shown = open_run(str(path), Path.cwd())
        assert "\x1b" not in run_text(shown)
        assert not differences(shown, shown)
    with suppress(UsageError):
        scenario = scenario_from(Dialogue(read_conversation(path)), "a", Redactor())
        written = _saved("a.scenario.yaml", dump_yaml(scenario_to_data(scenario, Path.cwd())).encode())
        assert load_scenario(written).spec.rules == scenario.spec.rules


def _saved(name, data):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


_TARGETS = (stream, replies, hooks, cassettes, scenarios, ledgers, suites, transcripts, *MODEL_TARGETS)
TARGETS = {target.__name__: target for target in _TARGETS}
