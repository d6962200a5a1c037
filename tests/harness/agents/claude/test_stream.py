import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate import prose
from askgate.harness import events
from askgate.harness.agents.claude.stream import ClaudeStream, ProtocolError
from askgate.support.process_tree import LineSplitter, LineTooLong


def said(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


@given(
    st.lists(st.text(min_size=1), max_size=5), st.lists(st.integers(0, 600)), st.sampled_from(["\n", "\r\n", "\n\n"])
)
def test_events_do_not_depend_on_how_the_bytes_are_cut(texts, cuts, ending):
    data = ending.join(json.dumps(said(text), ensure_ascii=False) for text in texts).encode()
    chunks = [data[start:end] for start, end in pairwise([0, *sorted(cuts), len(data) + 600])]
    splitter, stream = LineSplitter(1 << 20), ClaudeStream(prose)
    lines = [line for chunk in (*filter(None, chunks), b"") for line in splitter.feed(chunk)]
    assert [event for line in lines for event in stream.read(line)] == [events.AgentSaid(text) for text in texts]


KEYS = st.sampled_from(
    ["message", "content", "request", "request_id", "subtype", "input", "questions", "type", "response"]
)
WORDS = st.sampled_from(["text", "tool_use", "tool_result", "can_use_tool", "elicitation", "init", "hook_callback"])
VALUES = st.recursive(
    st.none() | st.integers() | WORDS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8
)


@pytest.mark.slow
@given(st.sampled_from(["assistant", "user", "system", "result", "control_request"]), st.dictionaries(KEYS, VALUES))
def test_any_line_gives_events_or_a_protocol_error(kind, fields):
    try:
        outputs = ClaudeStream(prose).read(json.dumps(fields | {"type": kind}))
    except ProtocolError:
        return
    assert all(isinstance(output, dict | events.Event) for output in outputs)


def test_a_line_is_refused_as_soon_as_it_passes_the_limit():
    splitter = LineSplitter(4)
    assert splitter.feed(b"1234\n123") == ["1234"]
    with pytest.raises(LineTooLong):
        splitter.feed(b"45")


def test_half_an_emoji_does_not_break_the_record():
    assert ClaudeStream(prose).read(json.dumps(said("cut \ud83d"))) == [events.AgentSaid("cut ?")]


def test_a_request_that_is_no_gate_is_refused_rather_than_left_hanging():
    line = {"type": "control_request", "request_id": "r", "request": {"subtype": "something_new"}}
    warning, reply = ClaudeStream(prose).read(json.dumps(line))
    assert warning.is_warning and "something_new" in warning.text
    assert (reply["response"]["subtype"], reply["response"]["request_id"]) == ("error", "r")


@pytest.mark.parametrize(
    ("line", "is_warned_of"),
    [
        ({"type": "novel"}, True),
        ({"type": "system", "subtype": "novel", "tool_use_id": "c"}, True),
        ({"type": "system", "subtype": "task_started", "task_id": "t", "task_type": "novel"}, True),
        ({"type": "assistant", "message": {"content": [{"type": "novel", "id": "c", "name": "Bash"}]}}, True),
        ({"type": "system", "subtype": "novel", "text": "A tip."}, False),
        ({"type": "rate_limit_event"}, False),
    ],
)
def test_an_unknown_message_that_could_hide_a_call_is_warned_of_once(line, is_warned_of):
    stream = ClaudeStream(prose)
    outputs = [*stream.read(json.dumps(line)), *stream.read(json.dumps(line))]
    assert [(one.is_warning, "novel" in one.text) for one in outputs] == [(True, True)] * is_warned_of


@pytest.mark.parametrize(
    ("error", "attempt", "ends"),
    [("authentication_failed", 4, False), ("authentication_failed", 5, True), ("rate_limit", 5, False)],
)
def test_only_a_refused_login_is_not_tried_for_minutes(error, attempt, ends):
    line = json.dumps({"type": "system", "subtype": "api_retry", "error": error, "attempt": attempt})
    assert any(isinstance(event, events.Idle) for event in ClaudeStream(prose).read(line)) == ends
