import pytest

from tests.kit.model import write_script
from tests.kit.runs import DONE, FORMAT, PARTS, write_skill
from tests.kit.terminal import CTRL_C


@pytest.mark.agent
def test_someone_else_may_answer_first(at_watch):
    sitting = at_watch([{"ask": FORMAT}, {"ask": PARTS}, DONE])
    sitting.person.see("Ctrl-C quits")
    sitting.run.answer(1, "--choose", "HTML")
    sitting.person.see("Nothing was sent from here: gate 1 is already answered", "gate 2").pick("2")
    assert sitting.finish() == [{"Which format?": "HTML"}, {"Which parts?": ["Costs"]}]


@pytest.mark.agent
def test_a_gate_comes_back_after_someone_elses_invalid_reply(at_watch):
    sitting = at_watch([{"ask": FORMAT}, DONE])
    sitting.person.see("Ctrl-C quits")
    (sitting.run.directory / "resp-1.json").write_text('{"id":')  # It stands until the run gives up on it.
    sitting.person.see("Nothing was sent", "rejected another reply").pick("2")
    assert sitting.finish() == [{"Which format?": "PDF"}]


@pytest.mark.agent
def test_several_runs_are_served_in_turn(askgate, terminal, tmp_path):
    runs = {}
    for name, question in (("A", FORMAT), ("B", PARTS)):
        script = write_script(tmp_path / f"script-{name}", [{"ask": question}, DONE])
        flags = ("--model-script", script, "--decider-dir", name, "--output-format", "json")
        runs[name] = askgate.start("skill", write_skill(tmp_path), "Write.", *flags)
        askgate("gates", name, "--next")
    person = terminal("watch", "A", "B", "./A").see("A · gate 1").pick("2").see("B · gate 1").pick("3")
    assert person.finish().count("the run has ended") == 2
    details = [askgate.finish(run).result["decisions"][0]["detail"] for run in runs.values()]
    assert details == [{"Which format?": "PDF"}, {"Which parts?": ["Risks"]}]


@pytest.mark.agent
def test_ctrl_c_leaves_the_gate_open(at_watch):
    sitting = at_watch([{"ask": FORMAT}, DONE])
    sitting.person.see("Ctrl-C quits").press(CTRL_C).finish(130)
    sitting.run.answer(1, "--choose", "PDF")
    assert sitting.run.finish().result["verdict"]["pass"]


@pytest.mark.agent
def test_a_run_that_dies_is_reported(at_watch):
    sitting = at_watch([{"ask": FORMAT}, DONE])
    sitting.person.see("Ctrl-C quits")
    sitting.run.process.kill()
    assert "D: the run died" in sitting.person.finish(1)


def test_without_a_terminal_it_names_the_commands_for_scripts(askgate):
    assert "askgate gates D --next" in askgate("watch", "D", code=2).stderr
