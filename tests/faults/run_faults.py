"""Faults that strike a live run. Each function is one kind of trial."""

import json
import shutil
import time
from signal import SIGHUP, SIGINT, SIGKILL, SIGSTOP, SIGTERM

from askgate.harness.endpoints import anthropic
from tests.faults import answers, handicap
from tests.faults.disk import SmallDisk
from tests.faults.scene import scene_for
from tests.faults.trial import INVENTED, OUTCOME, await_true, require


def kill_run(trial):
    with scene_for(trial) as scene:
        scene.start().drive()
        scene.await_moment()
        scene.run.kill()
        scene.check(0, -SIGKILL)
        if list(scene.runs.glob("*/status.json")):
            status = trial.run("status", scene.runs)
            require(status.returncode in (0, 3) and "waiting" not in status.stderr, OUTCOME, status.stderr)


def crash_run_in_a_write(trial):
    with scene_for(trial) as scene:
        changes = trial.dice.randint(1, 16 + 9 * scene.gates)
        scene.start(under=handicap.crash(trial.disk, changes, trial.dice.randrange(60))).drive()
        scene.check(0, -SIGKILL)
        trial.struck = scene.run.returncode != 0


def interrupt_run(trial):
    with scene_for(trial) as scene:
        number = trial.dice.choice([SIGINT, SIGTERM, SIGHUP])
        scene.start().drive()
        scene.await_moment(earliest=1)
        scene.run.send_signal(number)
        scene.check(0, 128 + number, -number)  # Python drops its handlers as it exits.
        require(scene.has_helper or (scene.directory / "done.json").exists(), OUTCOME, "there is no done.json")
        require(list(scene.runs.glob("*/result.json")), OUTCOME, "there is no result.json")


def kill_agent(trial):
    with scene_for(trial) as scene:
        scene.start().drive()
        scene.await_moment(earliest=1)
        scene.signal_agent(SIGKILL)
        scene.check(0, 2)


def freeze_agent(trial):
    with scene_for(trial) as scene:
        scene.start(timeout_s=3).drive()
        scene.await_moment(earliest=1)
        scene.signal_agent(SIGSTOP)
        scene.check(0, 2)


def kill_or_freeze_helper(trial):
    with scene_for(trial) as scene:
        trial.env["ASKGATE_DECIDER_CMD_TIMEOUT_MS"] = "1000"
        scene.start(helper=True)
        scene.await_moment()
        scene.signal_child(answers.__file__, trial.dice.choice([SIGKILL, SIGSTOP]))
        scene.check(0, 2)


def kill_watcher(trial):
    with scene_for(trial) as scene:
        scene.start(helper=False).drive()
        scene.await_moment(earliest=1)
        await_true(lambda: scene.watcher, "the watcher").kill()
        scene.check(0)


def kill_answerer(trial):
    """The driver then tries again, as it cannot know whether the answer was written."""
    with scene_for(trial) as scene:

        def respond(request):
            crash = handicap.crash(scene.directory, trial.dice.randint(1, 4), trial.dice.randrange(6))
            trial.struck |= scene.answer(request, under=crash).returncode == -SIGKILL
            scene.answer(request)

        scene.start(helper=False).drive(respond)
        scene.check(0)


def lose_driver(trial):
    with scene_for(trial) as scene:
        trial.env["ASKGATE_DECIDER_DIR_TIMEOUT_MS"] = "1000"
        last = trial.dice.randrange(scene.gates)
        scene.start(helper=False).drive(lambda request: request["seq"] <= last and scene.answer(request))
        scene.check(2)
        trial.struck = True


def race_drivers(trial):
    with scene_for(trial) as scene:
        winners = []

        def respond(request):
            racers = [scene.start_answer(request) for _ in range(trial.dice.randint(2, 3))]
            winners.extend(token for token, racer in racers if trial.finish(racer).returncode == 0)

        scene.start(helper=False).drive(respond)
        received = scene.check(0)
        require(received == set(winners), INVENTED, f"{winners} were told that they won; the model got {received}")
        trial.struck = True


def spoil_replies(trial):
    """Up to two bad replies a gate, whose tokens count as not given, then a good one that is written in pieces."""
    with scene_for(trial) as scene:
        dice, earlier = trial.dice, []

        def respond(request):
            path = scene.directory / f"resp-{request['seq']}.json"
            if request.get("rejections", 0) < 2 and (not trial.struck or dice.random() < 0.5):
                trial.struck = True
                path.write_bytes(_spoilt(dice, answers.reply(request, answers.new_token(request)), earlier))
                return
            earlier.append(data := json.dumps(answers.reply(request, answers.give(request, scene.notes))).encode())
            with path.open("wb", buffering=0) as file:
                file.write(data[: (cut := dice.randrange(len(data)))])
                time.sleep(dice.random() / 20)
                file.write(data[cut:])

        scene.start(helper=False).drive(respond)
        scene.check(0)


def _spoilt(dice, reply, earlier):
    data = json.dumps(reply).encode()
    cut = dice.randrange(1, len(data))
    ways = [
        data[:cut] + b"\0" + data[cut:],
        data[:cut] + b"\xff" + data[cut:],
        data[cut:],
        data[:-1] + b",}",
        data + data,
        json.dumps(reply | {"id": "another-gate"}).encode(),
        json.dumps({"id": reply["id"]}).encode(),
        *earlier[-1:] * 3,  # A good reply, to the gate before.
    ]
    return data[:cut] if dice.random() < 0.04 else dice.choice(ways)  # The run waits 5 s for the rest of a torn one.


def fill_disk(trial):
    """For good, or only for a moment, after which writes that failed half-way are followed by ones that work."""
    disk = SmallDisk.mount(trial.disk) if trial.dice.random() < 0.75 else None
    with scene_for(trial) as scene:
        trial.env["ASKGATE_DECIDER_DIR_TIMEOUT_MS"] = "3000"  # The driver may be the one that cannot write.
        scene.start(under=() if disk else handicap.file_size(int(2 ** trial.dice.uniform(8, 15)))).drive()
        if disk:
            scene.await_moment()
            disk.fill(trial.dice.randrange(3))
            if trial.dice.random() < 0.5:
                time.sleep(trial.dice.random() / 3)
                disk.free()
        scene.check(0, 1, 2)
        trial.struck = scene.run.returncode != 0


def remove_directory(trial):
    """In half of the trials it is made anew, as a driver does before its next run."""
    with scene_for(trial) as scene:
        scene.start(helper=False).drive()
        await_true(lambda: scene.shown, "the first gate")
        scene.await_moment()
        shutil.rmtree(scene.directory, ignore_errors=True)
        if trial.dice.random() < 0.5:
            scene.directory.mkdir(exist_ok=True)
        scene.check(0, 2)


def fail_model(trial):
    """A call or two fail, or all from one on, by a status, a dropped connection or a reply that breaks off."""
    with scene_for(trial) as scene:
        dice, respond = trial.dice, scene.model.respond
        first, length, way = dice.randint(1, 3), dice.choice([1, 1, 2, 99]), dice.choice([429, 500, "drop", "cut"])
        share = dice.random()

        def failing(request):
            response = respond(request)
            if not request.body or not first <= len(scene.model.requests) < first + length:
                return response
            trial.struck = True
            if way == "drop":
                raise SystemExit  # It ends the connection's thread, without a word.
            if way == "cut":
                return response._replace(chunks=_broken_off(b"".join(response.chunks), share))
            return anthropic.error_response(way, "a fault")._replace(headers={"retry-after": "0"})

        scene.model.respond = failing
        scene.start().drive()
        scene.check(0, 1, every_gate=way != "cut")  # Asked to resume a turn, a script goes on to its next one.


def _broken_off(body, share):
    yield body[: int(len(body) * share)]
    raise ConnectionError


KINDS = (
    *(kill_run, crash_run_in_a_write, interrupt_run, kill_agent, freeze_agent, kill_or_freeze_helper, kill_watcher),
    *(kill_answerer, lose_driver, race_drivers, spoil_replies, fill_disk, remove_directory, fail_model),
)
