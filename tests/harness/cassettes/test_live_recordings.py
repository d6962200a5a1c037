"""Reruns of what was recorded through the proxy, with the user's own HOME and an untidy provider."""

import re
import threading
from pathlib import Path

import pytest

from tests.kit.provider import Turn, provider
from tests.kit.runs import DONE, UNTIL_RELEASED, login

pytestmark = [pytest.mark.agent, pytest.mark.slow]


def told(pattern):
    return lambda sent: re.search(pattern, sent)[1]


CONVERSATIONS = {
    "an output too large for the conversation": [
        Turn("Bash", {"command": "seq 1 30000"}),
        Turn("Read", {"file_path": told(r"saved to: ([^\\]+)"), "limit": 5}),
    ],
    "a plan": [
        Turn("EnterPlanMode"),
        Turn("Write", {"file_path": told(r"(/[^ `]*/plans/[^ `]*\.md)"), "content": "First this."}),
        Turn("ExitPlanMode"),
    ],
    "a stream that breaks off after a call": [Turn("Bash", {"command": "echo a"}, breaks_at="message_delta")],
    "a stream that breaks off in a call": [Turn("Bash", {"command": "echo a"}, breaks_at="content_block_stop")],
    "a stream that breaks off in its text": [Turn(text="Let me", breaks_at="content_block_stop")],
    "compaction": [
        Turn("Bash", {"command": "echo a"}),
        Turn("Bash", {"command": "echo b"}, input_tokens=990_000),
        Turn(text="<summary>Two commands ran.</summary>"),
    ],
    "a background command": [
        Turn("Bash", {"command": UNTIL_RELEASED, "run_in_background": True}),
        Turn(text="I will wait for it."),
        Turn("Read", {"file_path": told(r"written to: (\S+\.output)")}),
    ],
}


@pytest.fixture(autouse=True)
def _release_background_commands():
    """In each run, as soon as a turn has ended while a command waits."""
    runs, over = Path.home() / ".local/state/askgate/runs", threading.Event()

    def watch():
        while not over.wait(0.05):
            for log in runs.glob("*/events.jsonl"):
                if re.search(rb"(?s)outputs/released.*turn_ended", log.read_bytes()):
                    (log.parent / "work/outputs/released").touch()

    threading.Thread(target=watch).start()
    yield
    over.set()


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_it_reruns(record, replay, name):
    keys = {
        "answers": [{"when_tool": "ExitPlanMode", "decide": "allow"}],
        "assert": [{"max_tool_errors": 0}, {"compaction_occurred": name == "compaction"}],
    }
    with provider(*CONVERSATIONS[name], Turn()) as model:
        cassette = record([DONE], env=login(model), model_script=None, **keys)
    assert replay(cassette, "--rerun").result["finalMessage"] == "Done, voilà."
