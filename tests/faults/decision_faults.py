"""Faults that strike while a hook adds to the decision log, or `decisions --forget` rewrites it."""

import json
from contextlib import suppress

from tests.faults.file_faults import Crash, FullDisk
from tests.faults.trial import INVENTED, OUTCOME, RECORD, TORN, require
from tests.kit.ledgers import claude_call


class Log:
    """Each question has an answer of its own, which is long enough for a full disk to cut it."""

    def __init__(self, trial, length):
        self._trial, folder = trial, trial.disk / ".forge/decisions"
        self.path = folder / "log.jsonl"
        self.old = [f"Old {number}?" for number in range(length)]
        self._given = {question: f"Blue for {question[:-1]}." for question in self.old}
        folder.mkdir(parents=True)
        (folder / "settings.json").write_text('{"version": 1, "keep": true}')
        (folder / ".gitignore").write_text("*\n")
        lines = ({"version": 1, "id": one, "question": one, "answer": self._given[one]} for one in self.old)
        self.path.write_text("".join(json.dumps(line) + "\n" for line in lines))

    def start_adding(self, question, **options):
        answer = self._given.setdefault(
            question, f"Blue for {question[:-1]}." + " Indeed." * (450 if question == "New?" else 0)
        )
        payload = self._trial.folder / f"{question}.json"
        if not payload.exists():
            payload.write_text(claude_call(self._trial.disk, {question: answer}, call=question))
        with payload.open() as stdin:
            return self._trial.start("clarify-witness", "--hook", "claude", "--when", "after", stdin=stdin, **options)

    def start_forgetting(self, question, **options):
        return self._trial.start("decisions", "--forget", question, cwd=self._trial.disk, **options)

    def check(self, *, present, perhaps, torn_lines=0):
        """The file, and what `askgate decisions` lists, have each of `present` once and nothing but `perhaps` more."""
        lines, stored = self.path.read_bytes().splitlines(), []
        for line in lines:
            with suppress(ValueError):
                stored.append(json.loads(line))
        require(len(lines) - len(stored) <= torn_lines, TORN, f"{len(lines) - len(stored)} lines cannot be read")
        listed = json.loads(self._trial.succeed("decisions", "--format", "json", cwd=self._trial.disk).stdout)
        for decisions in (stored, listed["decisions"]):
            questions = [one["question"] for one in decisions]
            wrong = [one for one in decisions if one["answer"] != self._given.get(one["question"])]
            require(not wrong, INVENTED, f"nobody gave {wrong}")
            require(len(set(questions)) == len(questions), RECORD, f"a decision is there twice: {questions[-9:]}")
            require(not (lost := {*present} - {*questions}), RECORD, f"the log lacks {sorted(lost)[:9]}")
            require(not (back := {*questions} - {*present, *perhaps}), RECORD, f"the log still has {back}")
        self._trial.require_no_process_left()


def _write_log(trial, fault):
    log, adds = Log(trial, trial.dice.choice([1, 10, 60])), trial.dice.random() < 0.6
    question = "New?" if adds else trial.dice.choice(log.old)
    trial.finish(log.start_adding("First?"))  # It makes the hook's other files, so that the fault can reach the log.
    with fault.at(log.path.name, 1 if adds else 3, log.path.stat().st_size + 3000 * adds) as under:
        start = log.start_adding if adds else log.start_forgetting
        trial.struck = trial.finish(start(question, under=under)).returncode != 0
    after = trial.finish(log.start_adding("Second?"))
    require(after.returncode == 0, OUTCOME, f"the next writer failed: {after.stderr}")
    present = {*log.old, "First?", "Second?"} - {question} | ({question} if adds and not trial.struck else set())
    log.check(present=present, perhaps=[question] * trial.struck, torn_lines=adds and trial.struck)


def crash_decision_writer(trial):
    _write_log(trial, Crash(trial))


def fill_disk_under_decisions(trial):
    _write_log(trial, FullDisk(trial))


def race_decision_writers(trial):
    """Two forget and three add, of which two report one call. One more crashes, perhaps while it holds the lock."""
    log = Log(trial, trial.dice.choice([2, 5000]))  # A long one takes a while to rewrite.
    forgotten, added = trial.dice.sample(log.old, 2), ["Racer 1?", "Racer 2?", "Racer 2?"]
    writers = [*map(log.start_forgetting, forgotten), *map(log.start_adding, added)]
    with Crash(trial).at(log.path.name, 1, 0) as under:
        victim = log.start_adding("Victim?", under=under)
    codes = [trial.finish(writer).returncode for writer in (victim, *writers)]
    require(not any(codes[1:]), OUTCOME, f"the writers exited with {codes}")
    log.check(present={*log.old, *added} - {*forgotten}, perhaps=["Victim?"], torn_lines=1)
    trial.struck = True


KINDS = (crash_decision_writer, fill_disk_under_decisions, race_decision_writers)
