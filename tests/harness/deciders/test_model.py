import json

import pytest

from tests.kit.form_server import write_mcp_config
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, FORMAT, PARTS, call, finished_run, login
from tests.kit.scenarios import write_scenario

LLM = ("--decider-llm", "--intent", "A short, printable report")


def reply(**body):
    return f"Here it is:\n```json\n{json.dumps(body)}\n```"


@pytest.mark.agent
def test_a_model_answers_every_kind_of_question_through_claude(askgate, tmp_path):
    (tmp_path / "rules.yaml").write_text("- {when_tool: 'mcp__*', decide: allow}")
    title = {"question": "Which title?", "options": ["Report", "Notes"]}
    answers = {"Which format?": "PDF", "Which parts?": ["Costs", "Risks"], "Which title?": {"text": "Q3"}}
    side_calls = {
        "Shall I proceed?": reply(end=True),
        "Who attends?": reply(action="accept", content={"name": "Ada"}),
        "Which format?": reply(answers=answers),
    }
    turns = [{"ask": [FORMAT, PARTS, title]}, call("mcp__forms__register"), {"say": "Shall I proceed?"}]
    flags = [*LLM, "--mcp-config", write_mcp_config(tmp_path), "--answer-policy", "rules.yaml"]
    done, model = finished_run(askgate, turns, *flags, side_calls=side_calls)
    assert '"Which format?"="PDF", "Which parts?"="Costs, Risks", "Which title?"="Q3"' in model.received
    assert '"content": {"name": "Ada"}' in model.received
    assert [decision["by"] for decision in done.result["decisions"]] == ["llm", "scripted", "llm", "llm"]
    deciding = json.loads(model.side_calls[0])
    assert "sonnet" in deciding["model"]
    assert "A short, printable report" in json.dumps(deciding)


@pytest.mark.agent
def test_a_model_is_never_asked_for_a_permission(askgate, tmp_path):
    turns = [call("Write", file_path=str(tmp_path / "a"), content="x"), DONE]
    done, model = finished_run(askgate, turns, *LLM, side_calls={"decision_request": reply(behavior="allow")})
    assert done.result["decisions"][0]["detail"]["behavior"] == "deny"
    assert model.side_calls == []


@pytest.mark.agent
def test_the_model_gets_the_conversation_and_a_label_that_is_not_offered_as_a_hint(askgate):
    turns = [{"say": "I read the notes.", "ask": PARTS}, {"ask": FORMAT}, DONE]
    rules = ("--answer", "parts=Costs", "--answer", "format=Printable")
    side_calls = {"Which format?": reply(answers={"Which format?": "PDF"})}
    done, model = finished_run(askgate, turns, *LLM, *rules, side_calls=side_calls)
    (asked,) = model.side_calls
    conversation = "user   Write the report.\nagent  I read the notes.\ngate   Which parts?\n"
    assert all(
        json.dumps(text, ensure_ascii=False)[1:-1] in asked
        for text in (conversation, "→ Costs", 'the user wanted "Printable"')
    )
    assert [one["by"] for one in done.result["decisions"]] == ["scripted", "llm"]
    assert '"Which format?"="PDF"' in model.received


@pytest.mark.agent
def test_a_model_that_always_errors_fails_the_run(askgate):
    done, model = finished_run(askgate, [{"ask": FORMAT}, DONE], *LLM, side_calls={"Which": {"error": 500}}, code=2)
    assert ("500" in done.json["error"]["message"], done.json["error"]["category"]) == (True, "runtime")
    assert (done.result["decisions"], model.calls) == ([], 1)


@pytest.mark.agent
@pytest.mark.parametrize(("status", "is_blocker"), [(503, False), (404, True)])
def test_a_failing_model_is_not_the_skills_doing_even_at_the_time_limit(askgate, tmp_path, status, is_blocker):
    scenario = write_scenario(tmp_path, turns=[{"ask": FORMAT}, DONE], timeout_ms=8000, on_unanswered="llm")
    with scripted_model({"side_calls": {"Which": {"error": status}}}, tmp_path) as model:
        flags, patient = ["--decider-url", model.url, "--output-format=json"], {"CLAUDE_CODE_MAX_RETRIES": "10"}
        result = askgate("run", scenario, *flags, env=patient, code=2).result
    assert (result["error"]["category"], result["ranOut"], bool(result["blocker"])) == ("runtime", False, is_blocker)
    assert f"HTTP {status}" in result["error"]["message"]


@pytest.mark.agent
def test_a_prose_question_is_answered_by_position_and_null_ends_the_run(askgate):
    side_calls = {
        "Shall I proceed?": call("StructuredOutput", answers={"1": None}),
        "title": reply(answers={"1": "Q3"}),
    }
    turns = [{"say": "What is the title?"}, {"say": "Shall I proceed?"}]
    done, model = finished_run(askgate, turns, *LLM, side_calls=side_calls)
    assert (len(done.result["decisions"]), model.calls) == (2, 2)
    assert done.result["decisions"][0]["detail"] == {"What is the title?": "Q3"}


@pytest.fixture
def decide(askgate, tmp_path):
    def run(side_calls, code):
        with scripted_model({"turns": [DONE], "side_calls": side_calls}, tmp_path) as model:
            flags = ["--decider-url", f"{model.url}/v1", "--question", "Which?", "--output-format", "json"]
            return askgate("decide", *flags, env=login(model), code=code), len(model.requests)

    return run


def test_an_invalid_reply_is_explained_and_tried_again(decide):
    done, calls = decide(
        {"the nearest is 'PDF'": reply(answers={"Which?": "PDF"}), "Which?": reply(answers={"Which?": "PFD"})}, 0
    )
    assert (done.result["detail"], done.result["by"], calls) == ({"Which?": "PDF"}, "llm", 2)


def test_the_model_answers_by_position_among_the_offered_labels(askgate, tmp_path):
    with scripted_model({"side_calls": {"Which?": reply(answers={"1": "PDF"})}}, tmp_path) as model:
        done = askgate("decide", "--decider-url", model.url, "--question", "Which?", "--output-format", "json")
    assert done.result["detail"] == {"Which?": "PDF"}
    assert '"enum": ["Markdown", "PDF", "HTML"]' in json.dumps(model.requests[0]["response_format"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("said", "calls"),
    [
        ("PDF, I suppose", 3),
        (reply(answers={"Which?": "PDF"}) + reply(answers={"Which?": "HTML"}), 3),
        (reply(answers={"Which?": {"text": "<your answer>"}}), 3),
        ({"error": 429}, 3),
        ({"error": 401}, 1),
    ],
)
def test_the_model_never_picks_a_default(decide, said, calls):
    done, made = decide({"Which?": said}, 2)
    assert (done.json["results"], made) == ([], calls)
