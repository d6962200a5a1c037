"""Each kind of gate, raised by the real agent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.kit.form_server import SCHEMA, write_mcp_config
from tests.kit.runs import DONE, FORMAT, PARTS, UNTIL_RELEASED, call, finished_run, live_run
from tests.kit.stand_in import write_stand_in

pytestmark = pytest.mark.agent

NUMBERED = "Which format do you want?\n\n1. Markdown\n2. PDF\n3. HTML"
REGISTER = [call("mcp__forms__register"), DONE]
ALLOW_FORMS = {"when_tool": "mcp__forms__*", "decide": "allow"}


def policy(tmp_path, *rules):
    (tmp_path / "policy.yaml").write_text(json.dumps(rules))
    return "--answer-policy", "policy.yaml"


def test_rules_answer_single_and_multiple_choice(askgate):
    flags = ["--answer", "format=pdf", "--answer", "parts=Risks", "--answer", "parts=Summary", "--answer", "idle=x"]
    done, model = finished_run(askgate, [{"ask": [FORMAT, PARTS]}, DONE], *flags)
    assert '"Which format?"="PDF"' in model.received
    assert '"Which parts?"="Risks, Summary"' in model.received
    (decision,) = done.result["decisions"]
    assert decision["detail"] == {"Which format?": "PDF", "Which parts?": ["Risks", "Summary"]}
    assert (decision["by"], decision["delivered"], done.result["nonDeterministic"]) == ("scripted", True, False)
    assert done.result["unusedRules"] == ['when_question: "idle", choose: "x"']


def test_an_unanswered_question_ends_the_run_and_the_model_hears_nothing(askgate):
    done, model = finished_run(askgate, [{"ask": FORMAT}, DONE], code=2)
    assert done.json["error"]["category"] == "unanswered"
    assert "--answer 'Which format?=CHOICE'" in done.json["error"]["hint"]
    assert model.calls == 1
    kept = {path.name for path in Path(done.result["outDir"]).iterdir()}
    assert {"status.json", "events.jsonl", "gates.jsonl", "work", "result.json"} <= kept


def test_a_rule_with_a_label_that_is_not_offered_names_the_nearest(askgate):
    done, _ = finished_run(askgate, [{"ask": FORMAT}, DONE], "--answer", "format=PFD", code=2)
    assert "the nearest is 'PDF'" in done.json["error"]["message"]


def test_first_takes_option_one_and_warns(askgate):
    done, model = finished_run(askgate, [{"ask": FORMAT}, DONE], "--on-unanswered", "first")
    assert '="Markdown"' in model.received
    assert "warning: taking option 1" in done.stderr
    assert done.result["pin"] == ["--answer", "Which format?=Markdown"]


def test_the_terminal_gets_only_the_questions_that_rules_leave(askgate):
    with live_run(askgate, [{"ask": [FORMAT, PARTS]}, DONE], "--answer", "format=HTML") as run:
        assert [question["question"] for question in run.gate(1)["questions"]] == ["Which parts?"]
        run.answer(1, "--choose", "Costs")
        (decision,) = run.finish().result["decisions"]
    assert '"Which format?"="HTML", "Which parts?"="Costs"' in run.model.received
    assert (decision["by"], decision["byRule"]) == ("external", ["Which format?"])


def test_parallel_questions_queue_up_and_each_gets_its_own_reply(askgate):
    with live_run(askgate, [{"call": [{"ask": FORMAT}, {"ask": FORMAT}]}, DONE]) as run:
        run.gate(1)
        assert not (run.directory / "req-2.json").exists()
        run.answer(1, "--choose", "PDF", "--next")
        run.answer(2, "--choose", "HTML")
        result = run.finish().result
    assert '="PDF"' in run.model.received
    assert '="HTML"' in run.model.received
    assert [decision["delivered"] for decision in result["decisions"]] == [True, True]
    again, _ = finished_run(askgate, [{"ask": FORMAT}, {"ask": FORMAT}, DONE], *result["pin"])
    assert [decision["detail"]["Which format?"] for decision in again.result["decisions"]] == ["PDF", "HTML"]


def test_a_label_with_a_comma_is_one_selection(askgate):
    question = {"question": "Remember?", "options": ["Yes, always", "Yes", "No"], "multiSelect": True}
    done, _ = finished_run(askgate, [{"ask": question}, DONE], "--on-unanswered", "first")
    assert done.result["decisions"][0]["detail"] == {"Remember?": ["Yes, always"]}
    assert done.result["pin"] == ["--answer", "Remember?=Yes, always"]


def test_the_offered_label_is_sent_under_the_exact_question(askgate):
    question = {"question": "Which database?", "header": "Store", "options": ["Approve (Recommended)", "Wait"]}
    _, model = finished_run(askgate, [{"ask": question}, DONE], "--answer", "database=Approve")
    assert '"Which database?"="Approve (Recommended)"' in model.received


@pytest.mark.parametrize("questions", ["not a list", '[{"question": "Which format?"}]'])
def test_a_call_that_the_agent_rejects_leaves_nothing_open(askgate, questions):
    turns = [call("AskUserQuestion", questions=questions), {"ask": FORMAT}, DONE]
    done, model = finished_run(askgate, turns, "--answer", "format=PDF")
    assert "InputValidationError" in model.received
    assert len(done.result["decisions"]) == 1


def test_a_question_that_the_host_settles_itself_fails_the_run(askgate):
    flags = ["--permission-mode", "dontAsk", "--allow-ungated", "--answer", "format=PDF"]
    done, _ = finished_run(askgate, [{"ask": FORMAT}, DONE], *flags, code=1)
    (failure,) = done.result["verdict"]["failures"]
    assert failure["code"] == "unasked"
    assert "Which format?" in failure["message"]


def test_a_permission_is_allowed_or_denied_by_the_driver(askgate, tmp_path):
    turns = [call("Write", file_path=str(tmp_path / name), content="x") for name in ("a", "b")]
    with live_run(askgate, [*turns, DONE]) as run:
        assert (run.gate(1)["kind"], run.gate(1)["tool"]) == ("permission", "Write")
        run.answer(1, "--allow", "--next")
        run.answer(2, "--deny", "Not there, please")
        result = run.finish().result
    assert (tmp_path / "a").exists()
    assert not (tmp_path / "b").exists()
    assert "Not there, please" in run.model.received
    assert [decision["delivered"] for decision in result["decisions"]] == [True, True]
    (tmp_path / "a").unlink()
    again, _ = finished_run(askgate, [*turns, DONE], *result["pin"])
    assert [(d["by"], d["detail"]["behavior"]) for d in again.result["decisions"]] == [
        ("scripted", "allow"),
        ("scripted", "deny"),
    ]


def test_a_permission_that_nobody_answers_is_denied_and_listed(askgate, tmp_path):
    done, _ = finished_run(askgate, [call("Write", file_path=str(tmp_path / "a"), content="x"), DONE])
    assert done.result["refusedUnasked"] == [f"Write {tmp_path}/a"[:160]]
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize("mode", ["default", "acceptEdits"])
def test_a_deny_rule_holds_for_a_call_that_the_agent_would_allow(askgate, tmp_path, mode):
    rules = policy(tmp_path, {"when_tool": "Bash", "when_input": {"command": "^ls"}, "decide": "deny"})
    done, model = finished_run(
        askgate, [{"shell": "ls"}, {"shell": "echo fine"}, DONE], *rules, "--permission-mode", mode
    )
    assert done.result["decisions"][0]["detail"]["behavior"] == "deny"
    assert "outputs" not in model.received.splitlines()
    assert "fine" in model.received


def test_permissions_ask_sends_what_the_policy_would_allow(askgate):
    with live_run(askgate, [{"shell": "touch outputs/a"}, DONE], "--permissions", "ask") as run:
        assert run.gate(1)["input"]["command"] == "touch outputs/a"
        run.answer(1, "--allow")
        assert Path(run.finish().result["outDir"], "work/outputs/a").exists()


@pytest.fixture
def page():
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("grant", "gates"), [("once", 2), ("domain", 1)])
def test_a_domain_grant_covers_later_fetches_in_this_run_only(askgate, tmp_path, page, grant, gates):
    from tests.kit.model import write_script

    script = write_script(tmp_path, [*(call("WebFetch", url=f"{page}/{n}", prompt="Read") for n in "ab"), DONE])
    rules = policy(tmp_path, {"when_tool": "WebFetch", "decide": "allow", "grant": grant})
    done, _ = finished_run(askgate, [DONE], *rules, "--model-script", script)
    assert [decision["detail"]["grant"] for decision in done.result["decisions"]] == [grant] * gates
    assert not list(Path(done.result["outDir"]).rglob("settings.local.json"))


def test_a_form_is_checked_against_its_schema_and_reaches_the_server(askgate, tmp_path):
    flags = ["--mcp-config", write_mcp_config(tmp_path), *policy(tmp_path, ALLOW_FORMS)]
    with live_run(askgate, REGISTER, *flags) as run:
        gate = run.gate(1)
        assert (gate["kind"], gate["server"], gate["prompt"], gate["schema"]) == (
            "elicit",
            "forms",
            "Who attends?",
            SCHEMA,
        )
        assert "content.seats" in run.answer(1, "--accept", '{"name": "Ada", "seats": 0}', code=2).stderr
        run.answer(1, "--accept", '{"name": "Ada", "seats": 2}')
        assert run.finish().result["decisions"][1]["delivered"]
    assert '{"action": "accept", "content": {"name": "Ada", "seats": 2}}' in run.model.received


def test_an_unanswered_form_fails_the_run_or_is_declined_under_first(askgate, tmp_path):
    flags = ["--mcp-config", write_mcp_config(tmp_path), *policy(tmp_path, ALLOW_FORMS)]
    assert "when_elicit" in finished_run(askgate, REGISTER, *flags, code=2)[0].json["error"]["hint"]
    done, model = finished_run(askgate, REGISTER, *flags, "--on-unanswered", "first")
    assert '"decline"' in model.received
    assert done.result["refusedUnasked"] == ["form of forms: Who attends?"]


def test_a_dialog_is_answered(askgate, tmp_path):
    with live_run(askgate, [DONE], env=write_stand_in(tmp_path, "finish(json.dumps(dialog()))")) as run:
        assert run.gate(1)["dialogKind"] == "refusal_fallback_prompt"
        run.answer(1, "--choose", "retry_fallback")
        result = run.finish().result
    assert json.loads(result["finalMessage"]) == {"behavior": "completed", "result": "retry_fallback"}


def test_a_background_subagent_is_answered_after_the_first_result(askgate, tmp_path):
    turns = [call("Agent", description="Save", prompt="Save the notes"), {"say": "Started."}, DONE]
    late_write = call("Write", file_path=str(tmp_path / "notes"), content="x")
    subagents = {"Save the notes": [{"shell": UNTIL_RELEASED}, late_write, {"say": "Saved."}]}
    with live_run(askgate, turns, subagents=subagents) as run:
        run.release_after_a_turn()
        assert run.gate(1)["tool"] == "Write"
        run.answer(1, "--allow")
        result = run.finish().result
    log = [json.loads(line)["event"] for line in Path(result["outDir"], "events.jsonl").read_text().splitlines()]
    assert "gate_opened" in log[log.index("turn_ended") : log.index("subagent_finished")]
    assert (result["finalMessage"], result["decisions"][-1]["delivered"]) == ("Done.", True)
    assert (tmp_path / "notes").exists()


def test_a_command_that_never_ends_holds_the_run_only_for_a_while(askgate):
    done, _ = finished_run(
        askgate,
        [call("Bash", command="sleep 600", run_in_background=True), DONE],
        "--timeout",
        60000,
        env={"ASKGATE_BACKGROUND_WAIT_MS": "200"},
    )
    assert done.result["finalMessage"] == "Done."
    assert done.result["warnings"] == ["stopped while it ran in the background: sleep 600"]
    assert {path.name for path in Path(done.result["outDir"], "work").iterdir()} <= {"outputs", ".claude"}


def test_a_prose_answer_is_the_next_user_message(askgate):
    with live_run(askgate, [{"say": f"I read the notes.\n\n{NUMBERED}"}, {"say": "Using {{last_user}}."}]) as run:
        gate = run.gate(1)
        assert (gate["prose"], gate["questions"][0]["question"], gate["questions"][0]["options"]) == (
            True,
            NUMBERED,
            [],
        )
        run.answer(1, "--choose", "2, with a cover")
        assert run.finish().result["finalMessage"] == "Using 2, with a cover."


def test_a_driver_can_end_the_run_at_a_prose_question(askgate):
    with live_run(askgate, [{"say": NUMBERED}]) as run:
        run.gate(1)
        run.answer(1, "--end")
        result = run.finish().result
    assert run.model.calls == 1
    assert finished_run(askgate, [{"say": NUMBERED}], *result["pin"])[0].result["decisions"][0]["by"] == "scripted"


@pytest.mark.parametrize("terminal", ["fail", "first"])
def test_a_prose_question_with_nobody_there_is_a_stall(askgate, terminal):
    done, _ = finished_run(askgate, [{"say": NUMBERED}], "--on-unanswered", terminal, code=1)
    (failure,) = done.result["verdict"]["failures"]
    assert failure["code"] == "stalled"
    assert "Which format do you want?" in failure["message"]


def test_a_stall_can_be_waived(askgate):
    assert finished_run(askgate, [{"say": NUMBERED}], "--allow-stall")[0].json["ok"]


def test_replies_to_prose_are_limited(askgate):
    done, model = finished_run(askgate, [{"say": NUMBERED}] * 4, "--answer", "format=PDF", "--max-replies", 2, code=1)
    assert (model.calls, done.result["verdict"]["failures"][0]["code"]) == (3, "stalled")


def test_a_closing_offer_is_no_stall(askgate):
    done, _ = finished_run(askgate, [{"say": "The report is written. Anything else I can help with?"}])
    assert done.result["decisions"] == []
