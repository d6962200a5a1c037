import json

from hypothesis import given, settings
from hypothesis import strategies as st

from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.anthropic import HistoryReader
from askgate.harness.endpoints.server import Request

MESSAGES = [
    {"role": "user", "content": "Go"},
    {"role": "user", "content": []},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "42"}]},
    {"role": "user", "content": "Half an emoji: \ud83d"},
    {"role": "system", "content": "A note."},
    {"role": "assistant", "content": "Well."},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "Bash", "input": {}}]},
]
TURN = [MESSAGES[-1], MESSAGES[2]]
# How many messages the agent takes back, and what it then adds.
STEP = st.tuples(st.integers(0, 9), st.lists(st.sampled_from([TURN, TURN * 4, *([one] for one in MESSAGES)])))


def request_of(messages):
    body = {"model": "m", "system": "Be brief.", "tools": [{"name": "Bash", "input_schema": {}}], "messages": messages}
    return Request("POST", "/v1/messages", {}, json.dumps(body).encode())


def contents(conversation):
    exchanges = [(one.said, one.calls, one.results, one.heard) for one in conversation.exchanges]
    return vars(conversation) | {"exchanges": exchanges}


@settings(max_examples=100)
@given(st.lists(STEP, max_size=8))
def test_it_reads_what_a_whole_reading_does_however_the_history_changes(steps):
    reader, messages = HistoryReader(), []
    for taken_back, added in steps:
        messages = messages[: max(0, len(messages) - taken_back)] + [one for some in added for one in some]
        request = request_of(messages)
        assert contents(reader.read(request)) == contents(anthropic.read(request, json.loads(request.body)))


def test_a_known_beginning_is_not_read_again():
    reader = HistoryReader()
    _, second, third = (reader.read(request_of([MESSAGES[0], *TURN * turns])) for turns in (10, 11, 12))
    assert second.exchanges[5] is third.exchanges[5]
