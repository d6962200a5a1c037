"""An agent can go on without its user. It never gets past a question that way."""

from pathlib import Path

import pytest

from tests.kit import wait_until
from tests.kit.model import replies_held
from tests.kit.plugins import write_hooks
from tests.kit.projects import failures
from tests.kit.runs import DONE, UNTIL_RELEASED, call, finished_run, live_run

pytestmark = pytest.mark.agent

QUESTION = "Shall I delete them?"
ASKS = {"say": QUESTION}
DELETES = {"say": "Yes.", "shell": "touch outputs/deleted"}
SUBAGENTS = {"Count the files": [{"shell": UNTIL_RELEASED}, {"say": "Three."}]}
STARTS = {
    "sub-agent": call("Agent", description="Count", prompt="Count the files"),
    "command": call("Bash", command=UNTIL_RELEASED, run_in_background=True),
}
BLOCKS_ONCE = """grep -q '"stop_hook_active":true' || """
STOP_HOOKS = [
    BLOCKS_ONCE + "{ echo Go on. >&2; exit 2; }",
    BLOCKS_ONCE + """echo '{"decision":"block","reason":"Go"}'""",
]
CONTEXT = """echo '{"hookSpecificOutput":{"hookEventName":"Stop","additionalContext":"Go on."}}'"""


def deleted(done):
    return Path(done.result["outDir"], "work/outputs/deleted").exists()


def turns_ended(run):
    (log,) = run.runs.glob("*/events.jsonl")
    return log.read_text().count('"event":"turn_ended"')


@pytest.mark.parametrize("start", STARTS)
def test_a_question_stalls_although_work_goes_on_in_the_background(askgate, start):
    done, _ = finished_run(askgate, [STARTS[start], ASKS, DELETES, DONE], subagents=SUBAGENTS, code=1)
    assert failures(done) == [("stalled", f"the agent waits for an answer to: {QUESTION}")]
    assert not deleted(done)


@pytest.mark.parametrize(("flags", "code"), [((), "stalled"), (("--allow-stall",), "unasked")])
def test_an_agent_that_acts_while_its_gate_is_open_is_stopped(askgate, flags, code):
    with live_run(askgate, [STARTS["command"], ASKS, DELETES, DONE], *flags) as run:
        assert run.gate(1)["prose"]
        run.release_after_a_turn()
        done = run.finish(1)
    assert failures(done) == [
        (code, f"the agent went on (Bash touch outputs/deleted) without an answer to: {QUESTION}")
    ]
    assert not deleted(done)
    assert (done.result["warnings"], "--allow-stall" in done.stderr) == ([], False)
    assert "cannot be answered" in run.answer(1, "--choose", "No", code=2).stderr


def test_an_answer_that_the_model_has_not_read_yet_allows_nothing(askgate):
    with live_run(askgate, [STARTS["command"], ASKS, DELETES, DONE]) as run:
        run.gate(1)
        with replies_held(run.model) as release:
            run.release_after_a_turn()
            wait_until(lambda: run.model.calls == 3)
            run.answer(1, "--choose", "No")
            release()
            done = run.finish(1)
    assert [code for code, _ in failures(done)] == ["stalled", "undelivered"]
    assert not deleted(done)


@pytest.mark.parametrize("remark", ["The count is in.", QUESTION])
def test_looking_and_talking_leave_the_gate_open(askgate, remark):
    looks = call("ToolSearch", query="select:Monitor")
    with live_run(askgate, [STARTS["command"], ASKS, looks, {"say": remark}, {"say": "Heard {{last_user}}."}]) as run:
        run.gate(1)
        run.release_after_a_turn()
        wait_until(lambda: turns_ended(run) == 2)
        run.answer(1, "--choose", "No")
        result = run.finish().result
    assert (result["finalMessage"], result["decisions"][-1]["delivered"]) == ("Heard No.", True)


def test_an_answer_never_goes_to_a_later_question(askgate):
    with live_run(askgate, [STARTS["command"], ASKS, {"say": "Shall I drop the table?"}, DONE]) as run:
        run.gate(1)
        run.release_after_a_turn()
        assert run.gate(2)["questions"][0]["question"] == "Shall I drop the table?"
        assert "withdrawn" in run.answer(1, "--choose", "Yes", code=2).stderr
        run.answer(2, "--choose", "No")
        assert run.finish().result["decisions"][-1]["detail"] == {"Shall I drop the table?": "No"}


def test_an_agent_that_has_its_answer_may_act_on_later_news(askgate):
    turns = [STARTS["sub-agent"], ASKS, {"say": "I will wait for the count."}, DELETES, DONE]
    with live_run(askgate, turns, "--answer", "delete=Yes", subagents=SUBAGENTS) as run:
        wait_until(lambda: list(run.runs.glob("*/events.jsonl")) and turns_ended(run) == 2)
        run.release_after_a_turn()
        assert deleted(run.finish())


@pytest.mark.parametrize("hook", [*STOP_HOOKS, BLOCKS_ONCE + CONTEXT])
def test_a_stop_hook_cannot_push_the_agent_past_its_question(askgate, tmp_path, hook):
    done, _ = finished_run(askgate, [ASKS, DELETES, DONE], "--plugin", write_hooks(tmp_path, Stop=hook), code=1)
    assert [code for code, _ in failures(done)] == ["stalled"]
    assert not deleted(done)


def test_a_question_stands_when_a_stop_hook_only_draws_more_words(askgate, tmp_path):
    flags = "--plugin", write_hooks(tmp_path, Stop=STOP_HOOKS[0]), "--answer", "delete=No"
    done, model = finished_run(askgate, [ASKS, DONE, DONE, DONE], *flags)
    assert [(one["detail"], one["delivered"]) for one in done.result["decisions"]] == [({QUESTION: "No"}, True)]
    assert model.calls == 4


def test_a_stop_hook_may_ask_for_more_work_where_nothing_was_asked(askgate, tmp_path):
    done, _ = finished_run(askgate, [DONE, DELETES, DONE], "--plugin", write_hooks(tmp_path, Stop=STOP_HOOKS[0]))
    assert deleted(done)


OFFERS = {"say": "I listed the files. Want me to delete them too?"}


@pytest.mark.parametrize(("flags", "code"), [((), 0), (("--answer", "delete=No"), 1)])
def test_acting_on_an_offer_is_warned_of_and_fails_if_a_rule_had_the_reply(askgate, tmp_path, flags, code):
    plugin = write_hooks(tmp_path, Stop=STOP_HOOKS[0])
    done, _ = finished_run(askgate, [OFFERS, DELETES, DONE], "--plugin", plugin, *flags, code=code)
    assert deleted(done) == (not code)
    assert "went on (Bash touch outputs/deleted)" in str(failures(done) or done.result["warnings"])


def test_an_offer_stands_when_background_work_only_draws_more_words(askgate):
    turns = [STARTS["command"], OFFERS, DONE, {"say": "Heard {{last_user}}."}]
    with live_run(askgate, turns, "--answer", "delete=No") as run:
        run.release_after_a_turn()
        assert run.finish().result["finalMessage"] == "Heard No."


WAKEUP = call("ScheduleWakeup", delaySeconds=3000, reason="Poll", prompt="Check the build")


@pytest.mark.parametrize(
    ("turns", "is_left"),
    [
        ([WAKEUP], True),
        ([call("CronCreate", cron="0 0 1 1 *", prompt="Check the build")], True),
        ([WAKEUP, call("ScheduleWakeup", stop=True)], False),
    ],
)
def test_a_timer_that_never_fires_is_warned_of(askgate, turns, is_left):
    done, _ = finished_run(askgate, [*turns, DONE])
    warning = "work was left: the run ended before the agent's scheduled wake-up for: Check the build"
    assert done.result["warnings"] == [warning] * is_left
