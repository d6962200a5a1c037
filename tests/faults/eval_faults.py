"""An eval that is stopped, and then resumed."""

import json
import time
from signal import SIGINT, SIGKILL, SIGTERM

from tests.faults import answers, handicap
from tests.faults.invariants import STORE, finished_runs, kept_runs, logged, received_answers
from tests.faults.scene import scene_for
from tests.faults.trial import OUTCOME, RECORD, await_true, require
from tests.kit.runs import DONE
from tests.kit.suites import case_files, write_shop

_ASKS = {"ask": {"question": "Which colour?", "header": "slot-1", "options": ["Red", "Blue"]}}
_TRIALS = 3


def interrupt_eval(trial):
    """Each of its trials asks once, so the answer tells one run from another."""
    dice = trial.dice
    cases, jobs = dice.choice([["a"], ["a", "b", "c"]]), dice.choice([1, 1, 2])
    runs = _TRIALS // len(cases)
    files = {name: text for case in cases for name, text in case_files(case, allowed_tools=["AskUserQuestion"]).items()}
    with scene_for(trial, [_ASKS, DONE], 1) as scene:
        command = ["--run-dir", scene.runs, "eval", write_shop(trial.folder, files), "--runs", runs, "--jobs", jobs]
        command += ["--decider-cmd", answers.helper_command(scene.notes), "--output-format", "json"]
        was_killed = _stop(scene, command)
        started, passed, kept = _run_ids(scene), finished_runs(scene.runs), kept_runs(scene.runs)
        # A kill can come between a run's result and its line in the eval's log.
        require(len(passed - kept) <= jobs * was_killed, RECORD, f"the eval's log lacks {passed - kept}")
        results = json.loads(trial.succeed(*command, "--resume").stdout)["results"]
        trial.require_no_process_left()
        received = received_answers(scene.model, set(scene.notes.read_text().split()))
        trial.answers, trial.struck = len(received), len(kept) < _TRIALS

        found, expected = (
            [(one["case"], one["trial"]) for one in results],
            [(case, number) for case in cases for number in range(1, runs + 1)],
        )
        require(sorted(found) == expected, RECORD, f"the resumed eval has the trials {found}")
        reported, new = {one["runId"] for one in results}, _run_ids(scene) - started
        require(reported == kept | new, RECORD, f"it kept {kept} and ran {new}, but reports {reported}")
        tokens = [
            token for one in results for token in answers.TOKEN.findall(json.dumps(one["decisions"][0]["detail"]))
        ]
        require(len(received.intersection(tokens)) == _TRIALS, RECORD, f"it reports {tokens}; the model got {received}")
        recorded = set(answers.TOKEN.findall(json.dumps(logged(scene.runs, "gate_answered"))))
        require(received <= recorded, RECORD, f"no run's log has {received - recorded}")


def _stop(scene, command):
    """By a signal after a random event, or by a crash while a trial is kept. Returns whether it was killed."""
    trial, dice = scene.trial, scene.dice
    if dice.random() < 0.3:
        crash = handicap.crash(scene.runs / STORE, dice.randint(1, _TRIALS), dice.randrange(6))
        number, process = SIGKILL, trial.start(*command, under=crash)
    else:
        number, process = dice.choice([SIGKILL, SIGKILL, SIGINT, SIGTERM]), trial.start(*command)
        event, times = dice.choice(["run_started", "gate_answered", "turn_ended"]), dice.randint(1, _TRIALS)
        await_true(lambda: process.poll() is not None or len(logged(scene.runs, event)) >= times, event)
        time.sleep(dice.random() / 10)
        process.send_signal(number)
    done = trial.finish(process)
    require(done.returncode in (0, 128 + number, -number), OUTCOME, f"exit {done.returncode}: {done.stderr}")
    trial.require_no_process_left()
    return number == SIGKILL


def _run_ids(scene):
    return {log.parent.name for log in scene.runs.glob("*/events.jsonl")}


KINDS = (interrupt_eval,)
