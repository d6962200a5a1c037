"""Each test runs twice: at the run's own prompt, and through `watch`."""

import json

import pytest

from tests.kit.form_server import write_mcp_config
from tests.kit.model import scripted_model, write_script
from tests.kit.runs import DONE, FORMAT, PARTS, call
from tests.kit.stand_in import write_stand_in
from tests.kit.terminal import CTRL_U, DOWN, ENTER, UP

pytestmark = pytest.mark.agent

TITLE = {"question": "Which title?", "header": "Title", "options": ["Q3", "Autumn"]}


def test_one_choice_several_choices_and_own_words(sit):
    sitting = sit([{"say": "I need to know more.", "ask": [FORMAT, PARTS, TITLE]}, DONE])
    person = sitting.person.see("I need to know more.", "Format (1 of 3)").pick(DOWN, DOWN, UP)
    person.see("Parts (2 of 3)").pick().see("Nothing is chosen yet").press(" ", "2", "3", "2", "4", ENTER)
    person.type("A glossary")
    person.see("Title (3 of 3)").pick(UP).type().pick("3").type("Größe, 2")
    assert sitting.finish() == [
        {
            "Which format?": "PDF",
            "Which parts?": ["Summary", "Risks", {"text": "A glossary"}],
            "Which title?": {"text": "Größe, 2"},
        }
    ]
    assert all(words in sitting.model.received for words in ("PDF", "Summary, Risks, A glossary", "Größe, 2"))


def test_a_prose_question_is_answered_or_ends_the_run(sit):
    sitting = sit([{"say": "What is the title?"}, {"say": "Who signs it?"}])
    sitting.person.type("Autumn figures").type().pick("2")
    assert sitting.finish() == [{"What is the title?": "Autumn figures"}, {"Who signs it?": {"end": True}}]
    assert "Autumn figures" in sitting.model.received


def test_a_permission_starts_with_nothing_chosen(sit, tmp_path):
    sitting = sit([*(call("Write", file_path=str(tmp_path / name), content="x") for name in "abc"), DONE])
    person = sitting.person.see("Allow Write?", "file_path:").pick().see("Nothing is chosen yet").press(DOWN, ENTER)
    person.see("Allow Write?").pick("2")
    person.see("Allow Write?").pick("3").type("Stay in outputs/")
    assert [detail["behavior"] for detail in sitting.finish()] == ["allow", "deny", "deny"]
    assert [(tmp_path / name).exists() for name in "abc"] == [True, False, False]
    assert "Stay in outputs/" in sitting.model.received


def test_a_web_fetch_can_be_granted_for_its_domain(sit, tmp_path, stack):
    server = stack.enter_context(scripted_model({"turns": [DONE]}, tmp_path))  # Any loopback server will do as a page.
    script = write_script(tmp_path, [*(call("WebFetch", url=f"{server.url}/{n}", prompt="Read") for n in "ab"), DONE])
    sitting = sit([DONE], "--model-script", script)
    sitting.person.see("Allow WebFetch?", "this domain").pick("2")
    assert [detail["grant"] for detail in sitting.finish()] == ["domain"]


def test_a_form_is_checked_as_it_is_filled_in(sit, tmp_path):
    register = call("mcp__forms__register")
    sitting = sit([register, register, DONE], "--mcp-config", write_mcp_config(tmp_path))
    person = sitting.person.pick("1").see("Form from forms", "Who attends?").pick()
    person.see("name (required)").type().see("seats (optional)").type("0").see("minimum of 1")
    person.press(CTRL_U, "2", ENTER).pick("1").see("'name' is a required property").pick("2")
    person.see("name (required)").type("007").see("seats (optional)").type().pick("1")
    person.see("Allow mcp__forms__register?").pick("1").see("Form from forms").pick("2")
    assert [detail.get("action") for detail in sitting.finish()] == [None, "accept", None, "decline"]
    assert '{"action": "accept", "content": {"name": "007", "seats": 2}}' in sitting.model.received


def test_a_dialog_is_confirmed_cancelled_or_given_a_choice(sit, tmp_path):
    sitting = sit([DONE], env=write_stand_in(tmp_path, "finish(json.dumps([dialog(), dialog(), dialog()]))"))
    person = sitting.person.see("Dialog: refusal_fallback_prompt", "model: other").pick("1")
    person.see("Dialog:").pick("2").see("Dialog:").pick("3").type("retry")
    sitting.finish()
    (result,) = tmp_path.glob("runs/*/result.json")
    received = json.loads(json.loads(result.read_text())["finalMessage"])
    assert [reply["behavior"] for reply in received] == ["completed", "cancelled", "completed"]
    assert received[2]["result"] == "retry"
