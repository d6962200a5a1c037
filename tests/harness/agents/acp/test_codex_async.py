"""Codex on its default model, which asks without waiting for the answer."""

import json

import pytest

from askgate.gates.types import Option, Question
from askgate.harness.agents.acp import logs
from askgate.harness.endpoints import code_mode
from askgate.harness.endpoints.conversation import RequestedCall
from askgate.prose import compare_with_open
from tests.kit import wait_until
from tests.kit.hosts import DEFAULT_MODELS, hosts_path
from tests.kit.runs import call
from tests.kit.scenarios import write_scenario

ASK = call("request_user_input_async", questions=[{"title": "Which format?", "options": ["PDF", "HTML"]}])
WAIT = {"say": "I will wait. Which format?"}
OTHER = {"say": "Shall I delete them?"}
GOT = {"say": "Got {{answer:Which format?}}."}


def decisions(finished):
    return [(each["kind"], each["delivered"]) for each in finished.result["decisions"]]


@pytest.fixture
def answered_late(skill, askgate, tmp_path):
    """The answer comes after Codex has ended its turn."""

    def run(*later_turns, code=0, ending=WAIT, flags=(), **options):
        started = skill.start_on(
            "codex", "--decider-dir", "gates", *flags, turns=[ASK, ending, *later_turns], **options
        )
        assert json.loads(askgate("gates", "gates", "--next").stdout)["kind"] == "question"
        logs = "runs/*/agent/home/.codex/sessions/*/*/*/*.jsonl"
        wait_until(lambda: any(b'"task_complete"' in log.read_bytes() for log in tmp_path.glob(logs)))
        askgate("answer", "gates", "--gate", 1, "--choose", "HTML")
        return askgate.finish(started, code)

    return run


@pytest.mark.hosts
def test_the_gate_stays_open_past_the_turns_end(answered_late):
    finished = answered_late({"shell": "touch a"}, GOT, rules=[{"when_tool": "Bash", "decide": "deny"}])
    assert finished.result["finalMessage"] == "Got HTML."
    assert decisions(finished) == [("question", True), ("permission", True)]
    assert finished.result["warnings"] == []
    assert finished.result["usage"]["input_tokens"] > 30_000


@pytest.mark.hosts
def test_the_answer_allows_nothing_past_a_later_question_in_prose(answered_late, skill):
    rules = [{"when_tool": "Bash", "decide": "allow"}]
    finished = answered_late({"shell": "touch deleted"}, GOT, ending=OTHER, rules=rules, code=1)
    assert "without an answer to: Shall I delete them?" in str(finished.result["verdict"]["failures"])
    assert not (skill.work(finished) / "deleted").exists()


@pytest.mark.hosts
def test_a_later_question_in_prose_gets_its_own_gate(answered_late):
    finished = answered_late(GOT, {"say": "Heard {{last_user}}."}, ending=OTHER, flags=("--answer", "delete=No"))
    assert (finished.result["finalMessage"], decisions(finished)) == ("Heard No.", [("question", True)] * 2)


@pytest.mark.hosts
@pytest.mark.parametrize("is_early", [True, False])
def test_asked_before_tool_goes_by_when_the_model_read_the_answer(askgate, tmp_path, is_early):
    touch = {"shell": "touch a"}
    turns = (
        [{"call": [ASK["call"], touch]}]
        if is_early
        else [ASK, call("exec", input="await new Promise(done => setTimeout(done, 3000))"), touch]
    )
    scenario = write_scenario(
        tmp_path,
        turns=[*turns, {"say": "Done."}, {"say": "Done."}],
        checks=[{"asked_before_tool": {"question": "format", "tool": "Bash"}}],
        answers=[{"when_question": "format", "choose": "PDF"}, {"when_tool": "Bash", "decide": "allow"}],
        agent="codex",
        session={"model": DEFAULT_MODELS["codex"]},
    )
    done = askgate("run", scenario, "--allow-unsandboxed", env={"PATH": hosts_path("codex")}, code=int(is_early))
    assert ("came before an answer" in done.stderr) == is_early


@pytest.mark.hosts
def test_an_answer_that_the_model_never_took_is_not_delivered(answered_late):
    finished = answered_late({"error": 424, "say": "no model today"}, code=1)
    assert decisions(finished) == [("question", False)]
    assert "no model today" in finished.result["finalMessage"]


@pytest.mark.hosts
def test_a_question_that_nobody_answers_is_no_pass(skill):
    finished = skill.on("codex", turns=[ASK, {"say": "Done."}], code=2)
    assert finished.json["error"]["category"] == "unanswered"


@pytest.mark.hosts
def test_a_call_made_before_the_answer_was_read_gets_a_warning(skill):
    turns = [{"call": [ASK["call"], {"shell": "touch a"}]}, {"say": "Done."}, GOT]
    finished = skill.on(
        "codex", "--answer", "format=PDF", turns=turns, rules=[{"when_tool": "Bash", "decide": "allow"}]
    )
    assert "the model called Bash before it had read the answer to: Which format?" in finished.result["warnings"]


@pytest.mark.hosts
def test_a_turn_that_ends_while_the_question_tool_waits_is_no_pass(skill):
    asked = {"questions": [{"question": "Which format?", "options": [{"label": "PDF"}, {"label": "HTML"}]}]}
    program = f'// @exec: {{"yield_time_ms": 4000}}\nawait tools.mcp__askgate__ask_questions({json.dumps(asked)})'
    finished = skill.on("codex", "--decider-dir", "gates", turns=[call("exec", input=program), {"say": "Ok."}], code=1)
    assert [failure["code"] for failure in finished.result["verdict"]["failures"]] == ["unasked"]


@pytest.mark.hosts
def test_the_waiting_question_tool_of_other_models_still_works(skill):
    turns = [{"ask": {"question": "Which format?", "options": ["PDF", "HTML"]}}, GOT]
    finished = skill.on("codex", "--model", "scripted", "--answer", "format=HTML", turns=turns)
    assert (finished.result["finalMessage"], decisions(finished)) == ("Got HTML.", [("question", True)])


def test_a_reply_counts_as_read_only_once_the_model_has_spoken_after_it(tmp_path):
    text = '<send_user_message_question_reply>[{"answer":"PDF","question":"Which?"}]</send_user_message_question_reply>'
    log = tmp_path / "sessions/2026/01/01/rollout-1-s.jsonl"
    log.parent.mkdir(parents=True)
    read = []
    for role in ("assistant", "user", "assistant"):
        with log.open("a") as file:
            print(json.dumps({"payload": {"type": "message", "role": role, "content": [{"text": text}]}}), file=file)
        read.append(logs.codex_progress({"CODEX_HOME": str(tmp_path)}, "s").replies_read)
    assert read == [[], [], [{"Which?": "PDF"}]]


def test_a_scripted_call_is_read_back_from_its_program():
    made = RequestedCall("1", "exec_command", {"cmd": 'echo "`a`";\nls'})
    assert code_mode.call_in("1", code_mode.program_for(made)) == made


@pytest.mark.parametrize(
    ("words", "likeness"),
    [
        ("Would you like PDF or HTML?", "same"),
        ("Which one?", "same"),
        ("Let me know which one you prefer.", "same"),
        ("Please answer the question above, and I will continue.", "same"),
        ("Which format should the quarterly report have?", "alike"),
        ("Shall I delete the old PDF files?", "other"),
        ("Let me know if I may delete the drafts.", "other"),
        ("Would you like me to delete them?", "other"),
        ("Shall I proceed?", "other"),
        ("Are you sure?", "other"),
    ],
)
def test_a_reminder_is_told_from_a_new_question(words, likeness):
    assert compare_with_open(words, [Question("Which format?", "", (Option("PDF"), Option("HTML")))]) == likeness
