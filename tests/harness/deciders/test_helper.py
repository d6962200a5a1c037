import shlex
import sys

import pytest

from tests.kit.runs import DONE, FORMAT, PARTS, finished_run, live_run, processes_in
from tests.kit.stand_in import write_stand_in

COUNTING = """
import json, sys
for number, request in enumerate(map(json.loads, sys.stdin), 1):
    answers = {question["question"]: number for question in request["questions"]}
    print(json.dumps({"id": request["id"], "answers": answers}), flush=True)
"""


def python(code):
    return shlex.join([sys.executable, "-c", code])


@pytest.mark.agent
def test_one_helper_answers_every_gate(askgate):
    _, model = finished_run(askgate, [{"ask": FORMAT}, {"ask": PARTS}, DONE], "--decider-cmd", python(COUNTING))
    assert '"Which format?"="Markdown"' in model.received
    assert '"Which parts?"="Costs"' in model.received


def test_a_late_reply_to_a_withdrawn_gate_is_not_taken_for_the_next(askgate, tmp_path):
    agent = write_stand_in(
        tmp_path,
        f"""
        first = ask('c1', 'Why?')
        while not os.path.exists({str(tmp_path / "asked")!r}): time.sleep(0.02)
        send(type='control_cancel_request', request_id=first)
        tool_result('c1', is_error=True)
        ask('c2', 'Why?')
        tool_result('c2', answers=response()['updatedInput']['answers'])
        finish()
        """,
    )
    helper = f'read -r a; touch asked; read -r b; printf \'%s\\n\' "$a" "$b" | {python(COUNTING)}'
    with live_run(askgate, [DONE], "--decider-cmd", helper, env=agent) as run:
        assert [decision["detail"] for decision in run.finish().result["decisions"]] == [{"Why?": "B"}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("helper", "cause"),
    [
        ("exit 3", "exited with code 3"),
        ("exec >&-; sleep 1; exit 5", "exited with code 5"),
        ("sleep 600 & exit 4", "exited with code 4"),
        ("no-such-helper", "exited with code 127"),
        ("sleep 600", "no reply within 0.2 s"),
        ("read line; echo PDF", "not valid JSON"),
        ("""read line; echo '{"id": "other", "answers": {}}'""", "has the id 'other'"),
        ("head -c 2000000 /dev/zero", "limit of 1 MiB"),
    ],
)
def test_a_failing_helper_fails_the_run_with_the_cause(askgate, tmp_path, helper, cause):
    env = {"ASKGATE_DECIDER_CMD_TIMEOUT_MS": "200"} if "no reply" in cause else {}
    done = askgate("decide", "--decider-cmd", helper, env=env, code=2)
    assert cause in done.stderr
    assert not processes_in(tmp_path)
