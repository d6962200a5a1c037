import json
import signal
from pathlib import Path

import pytest

from tests.kit import wait_until
from tests.kit.inside import PASSED_BY_A_LEAP, leap_ahead, once_it_exists
from tests.kit.runs import DONE, FORMAT, call, processes_in
from tests.kit.stand_in import write_stand_in
from tests.kit.terminal import CTRL_C, DOWN, ENTER


@pytest.mark.agent
def test_a_skill_asks_the_person_unless_told_otherwise(terminal, tmp_path):
    skill = Path(__file__).with_name("release-outline")
    person = terminal("--run-dir", "runs", "skill", skill, "Outline it.", "--model-script", f"{skill}.model.yaml")
    shown = person.see("Who will read").pick(DOWN).see("Which sections").pick("2", "3").finish()
    (notes,) = tmp_path.glob("runs/**/outputs/release-notes.md")
    assert "# Release notes for Developers" in notes.read_text()
    assert "Sections: Fixes, Upgrade steps" in notes.read_text()
    assert "(by human)" in shown


@pytest.mark.agent
def test_keys_from_before_a_gate_do_not_answer_it(at_prompt):
    sitting = at_prompt([{"ask": FORMAT}, {"ask": FORMAT}, DONE])
    sitting.person.press(ENTER, ENTER, "2").pick("3", ENTER, ENTER).see("(human)").pick("2")
    assert sitting.finish() == [{"Which format?": "HTML"}, {"Which format?": "PDF"}]


@pytest.mark.agent
def test_a_paste_does_not_work_a_menu(at_prompt):
    sitting = at_prompt([{"ask": FORMAT}, DONE])
    sitting.person.pick("\x1b[200~3\r\x1b[201~", DOWN)
    assert sitting.finish() == [{"Which format?": "PDF"}]


@pytest.mark.agent
def test_the_agents_text_cannot_steer_the_terminal(at_prompt):
    title, blink = "\x1b]0;title\x07", "\x1b[5m\u202e<b>"
    options = [{"label": f"A{blink}", "description": title}, "B"]
    sitting = at_prompt(
        [{"say": title, "ask": {"question": f"Which{title}?", "header": "H", "options": options}}, DONE]
    )
    sitting.person.pick()
    sitting.finish()
    assert not any(control in sitting.person.raw for control in ("\x1b]0;", "\x1b[5m", "\u202e"))
    assert r"\x1b[5m" in sitting.person.text


@pytest.mark.agent
def test_what_a_long_permission_leaves_out_can_be_read_first(at_prompt, tmp_path):
    content = "\n".join(f"line {number}" for number in range(1, 31))
    sitting = at_prompt([call("Write", file_path=str(tmp_path / "a"), content=content), DONE])
    sitting.person.see("18 more lines not shown").pick("4").see("line 30").pick("2")
    assert sitting.finish()[0]["behavior"] == "deny"


@pytest.mark.parametrize(("stop", "code"), [("key", 130), (signal.SIGTERM, 143)])
@pytest.mark.agent
def test_an_interrupt_ends_the_run_with_no_answer(at_prompt, tmp_path, stop, code):
    sitting = at_prompt([{"ask": FORMAT}, DONE])
    person = sitting.person.see("Ctrl-C quits")
    person.press(CTRL_C) if stop == "key" else person.process.kill(stop)
    assert sitting.finish(code) == []
    assert not processes_in(tmp_path / "runs")


@pytest.mark.agent
def test_closing_the_terminal_ends_the_run(at_prompt, tmp_path):
    person = at_prompt([{"ask": FORMAT}, DONE]).person.see("Ctrl-C quits")
    person.process.ptyproc.fileobj.close()
    (result,) = wait_until(lambda: list(tmp_path.glob("runs/*/result.json")))
    assert json.loads(result.read_text())["error"]["category"] in ("interrupted", "unanswered")
    wait_until(lambda: not processes_in(tmp_path))


def test_the_runs_time_limit_holds_at_the_prompt(at_prompt, tmp_path):
    agent = write_stand_in(tmp_path, "ask('call', 'Which?'); sys.stdin.read()")
    sitting = at_prompt([DONE], *PASSED_BY_A_LEAP, env=agent | once_it_exists(tmp_path / "late", leap_ahead))
    sitting.person.see("Ctrl-C quits")
    (tmp_path / "late").touch()
    assert sitting.finish(2) == []
    assert "300000 ms at a gate: Which?" in sitting.person.text


@pytest.mark.slow
def test_a_withdrawn_gate_gives_way_to_the_next(sit, tmp_path):
    body = f"""
        first = ask("one", "First?")
        while not os.path.exists({str(tmp_path / "withdraw")!r}):
            time.sleep(0.02)
        send(type="control_cancel_request", request_id=first)
        tool_result("one", is_error=True)
        ask("two", "Second?")
        tool_result("two", answers=response()["updatedInput"]["answers"])
        finish()
    """
    sitting = sit([DONE], env=write_stand_in(tmp_path, body))
    sitting.person.see("Ctrl-C quits")
    (tmp_path / "withdraw").touch()
    sitting.person.see("withdr", "Second?").pick("2")
    assert sitting.finish() == [{"Second?": "B"}]


def test_every_kind_of_form_field_can_be_filled_in(at_prompt, tmp_path):
    fields = {
        "agree": {"type": "boolean"},
        "size": {"type": "string", "enum": ["s", "m"], "enumNames": ["Small", "Medium"], "default": "m"},
        "day": {"type": "string", "oneOf": [{"const": "mo", "title": "Monday"}, {"const": "tu", "title": "Tuesday"}]},
        "diet": {"type": "array", "items": {"enum": ["vegan", "halal", "kosher"]}},
        "odd": True,
    }
    form = {"mcp_server_name": "s", "message": "Who?", "requested_schema": {"type": "object", "properties": fields}}
    sitting = at_prompt(
        [DONE], env=write_stand_in(tmp_path, f"request(subtype='elicitation', **{form}); response(); finish()")
    )
    person = sitting.person.pick().pick("2").see("Medium").pick().see("Tuesday").pick("3").pick("1", "3")
    person.type("[1]").pick("1")
    assert sitting.finish()[0]["content"] == {"agree": False, "size": "m", "diet": ["vegan", "kosher"], "odd": [1]}
