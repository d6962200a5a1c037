"""Python handles a signal on the main thread, but one that lands on another thread does not wake it."""

import pytest

from askgate.harness import events
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.protocol import NobodyToAsk
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.runs import loop
from askgate.harness.runs.interrupts import LONGEST_WAIT_S
from askgate.harness.runs.turn_ends import TurnEnds
from askgate.harness.spec import RunSpec
from tests.kit.inside import once_it_exists, take_ctrl_c
from tests.kit.projects import write_project
from tests.kit.runs import DONE, processes_in
from tests.kit.stand_in import write_stand_in

SKILL = ("skill", "report", "Go", "--model-script", "model-script.yaml")
AN_HOUR = {f"ASKGATE_DECIDER_{name}_MS": "3600000" for name in ("DIR_POLL", "DIR_TIMEOUT", "CMD_TIMEOUT")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "cue"),
    [
        (SKILL, "started"),
        (("run", "report.scenario.yaml", "--repeat", 2, "--jobs", 2), "started"),
        (("explore", "report.scenario.yaml", "--out", "out"), "started"),
        ((*SKILL, "--decider-dir", "D"), "D/req-1.json"),
        ((*SKILL, "--decider-cmd", "read -r request; touch asked; sleep 600"), "asked"),
    ],
    ids=["idle", "batch", "exploration", "directory", "helper"],
)
def test_ctrl_c_on_another_thread_ends_every_wait(askgate, tmp_path, command, cue):
    write_project(tmp_path, [DONE])
    first = f"open({str(tmp_path / cue)!r}, 'w').close()" if cue == "started" else "ask('c', 'Why?')"
    env = write_stand_in(tmp_path, f"{first}; sys.stdin.read()") | once_it_exists(tmp_path / cue, take_ctrl_c)
    assert "interrupted by SIGINT" in askgate(*command, env=env | AN_HOUR, code=130).stderr
    assert not processes_in(tmp_path)


def test_no_decider_can_keep_the_main_thread_asleep(monkeypatch):
    class AsksInProse:
        def start(self, emit):
            emit(events.TurnEnded(success=True, text="Which one?"))
            emit(events.Idle())

        def say(self, text):
            pass

        def close(self):
            pass

    class Patient:
        def decide(self, ask):
            ask.pause(3600)
            raise NobodyToAsk

    waits, spec = [], RunSpec(name="r", prompt="Go")
    monkeypatch.setattr(loop, "wait_ready", lambda seconds, *_: waits.append(seconds) or set())
    loop.RunLoop(
        spec,
        AsksInProse(),
        Patient(),
        TurnEnds(spec, Chain(Rulebook([]), None, Patient())),
        lambda event: None,
        "r",
        lambda request: None,
    ).run()
    assert waits == [LONGEST_WAIT_S, LONGEST_WAIT_S]
