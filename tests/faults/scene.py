"""The real Claude Code at a few random gates, with a scripted model that keeps what it receives."""

import json
import time
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from threading import Thread

import psutil

from tests.faults import answers
from tests.faults.invariants import check_model, check_record
from tests.faults.trial import HANG, OUTCOME, PATIENCE_S, await_true, require
from tests.kit import CLAUDE
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, login, write_skill

_EVENTS_A_GATE = 4


def random_turns(dice, first_slot=1, lengths=(2, 3)):
    """The turns, and how many gates they raise. Questions share one text, so that only ids tell replies apart."""
    turns, slots = [], iter(range(first_slot, 100))

    def question():
        return {"ask": {"question": "Which colour?", "header": f"slot-{next(slots)}", "options": ["Red", "Blue"]}}

    for kind in dice.choices(["question", "parallel", "permission", "prose"], [3, 1, 1, 1], k=dice.randint(*lengths)):
        preamble = {"say": "I have a long story to tell. " * dice.choice([1, 1, 700])}
        if kind == "prose":
            turns.append({"say": f"Which name do you want for slot-{next(slots)}?"})
        elif kind == "permission":
            turns.append(preamble | {"shell": f"touch slot-{next(slots)}"})
        else:
            turns.append(preamble | (question() if kind == "question" else {"call": [question(), question()]}))
    return [*turns, DONE], next(slots) - first_slot


class Scene:
    def __init__(self, trial, model, gates):
        self.trial, self.dice, self.model, self.gates = trial, trial.dice, model, gates
        self.directory, self.runs = trial.disk / "D", trial.disk / "runs"
        self.notes = trial.folder / "given.txt"
        self.notes.touch()
        self.watcher = None
        self.shown = []  # The lines that watchers have printed.
        self._driving = None
        self._timeout_s = 0

    def start(self, *flags, helper=None, timeout_s=0, under=()):
        """With a helper, or else with the directory and a driver that must be started by `drive`."""
        helper = self.dice.random() < 0.3 if helper is None else helper
        self.has_helper, self._timeout_s = helper, timeout_s
        return self.start_without_channel(
            *(["--decider-cmd", answers.helper_command(self.notes)] if helper else ["--decider-dir", self.directory]),
            *(["--timeout", round(timeout_s * 1000)] if timeout_s else []),
            *flags,
            under=under,
        )

    def start_without_channel(self, *flags, under=()):
        skill = write_skill(self.trial.folder)
        self.run = self.trial.start(
            "--run-dir", self.runs, "skill", skill, "Go.", "--permissions", "ask", *flags, under=under
        )
        return self

    def drive(self, respond=None):
        """Follow the directory as a driving agent would, and call `respond` with each pending gate."""
        if not self.has_helper:
            self._driving = Future()
            Thread(target=self._drive, args=(respond or self.answer,), daemon=True).start()

    def start_answer(self, request, **options):
        token = answers.give(request, self.notes)
        flags = answers.flags(request, token)
        return token, self.trial.start("answer", self.directory, "--gate", request["seq"], *flags, **options)

    def answer(self, request, **options):
        return self.trial.finish(self.start_answer(request, **options)[1])

    def await_moment(self, earliest=0):
        """Wait for a random event and a little longer. Events, unlike seconds, mean the same on a busy machine."""
        events, delay = self.dice.randint(earliest, 3 + _EVENTS_A_GATE * self.gates), self.dice.random()
        await_true(lambda: self.run.poll() is not None or self._events_so_far() >= events, f"event {events}")
        time.sleep(delay * (0.04 if events else 0.3))
        self.trial.struck = self.run.poll() is None

    def signal_child(self, program, number):
        """`program` is part of the command line of a child of the run."""

        def signalled():
            with suppress(psutil.Error):
                for child in psutil.Process(self.run.pid).children():
                    if program in child.cmdline():
                        child.send_signal(number)
                        return True
            return False

        await_true(lambda: self.run.poll() is not None or signalled(), f"{program} to start")

    def signal_agent(self, number):
        self.signal_child(CLAUDE, number)

    def check(self, *codes, every_gate=True, is_exempt=lambda _: False):
        """Wait for the end, and check the invariants. `codes` are the exit codes that this fault may lead to."""
        done = self.trial.finish(self.run, self._timeout_s)
        self._await_driver()
        self.trial.require_no_process_left()
        given = set(self.notes.read_text().split())
        received = check_model(self.model, given)
        self.trial.answers = len(received)
        check_record(self.runs, self.directory, received, given, is_exempt)
        require(done.returncode in codes, OUTCOME, f"exit {done.returncode}, not one of {codes}: {done.stderr}")
        if done.returncode == 0 and every_gate:
            require(len(received) == self.gates, OUTCOME, f"passed with {received} for {self.gates} gates")
        return received

    def _events_so_far(self):
        return sum(log.read_bytes().count(b"\n") for log in self.runs.glob("*/events.jsonl"))

    def _drive(self, respond):
        try:
            # A watcher may be started before its run, so it would wait for ever for one that never claims the folder.
            await_true(lambda: self._is_claimed() or self.run.poll() is not None, "the run to start")
            while self._is_claimed() and not self._follow(respond):
                pass
            self._driving.set_result(None)
        except Exception as error:
            self._driving.set_exception(error)
            self.run.terminate()

    def _is_claimed(self):
        return (self.directory / ".askgate-run").exists()

    def _follow(self, respond):
        """False if the watcher was killed before its last line."""
        self.watcher = watcher = self.trial.start("gates", self.directory, "--follow")
        for line in map(json.loads, watcher.stdout):
            self.shown.append(line)
            if not line.get("done"):
                respond(line)
        done = self.trial.finish(watcher)
        ended = bool(self.shown and self.shown[-1].get("done"))
        require(ended or done.returncode < 0, OUTCOME, f"the watcher left without its last line: {done.stderr}")
        return ended

    def _await_driver(self):
        if self._driving:
            try:
                self._driving.result(PATIENCE_S)
            except TimeoutError:
                require(False, HANG, "the watcher outlived the run")


@contextmanager
def scene_for(trial, turns=None, gates=0, **script):
    if turns is None:
        turns, gates = random_turns(trial.dice)
    with scripted_model({"turns": turns, **script}, trial.folder) as model:
        # No sandbox, which would end stray processes by itself.
        trial.env |= login(model) | {"ASKGATE_SANDBOX": "off", "CLAUDE_CODE_MAX_RETRIES": "3"}
        yield Scene(trial, model, gates)
