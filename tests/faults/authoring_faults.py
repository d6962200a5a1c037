"""`draft` and `improve`, stopped in any way and then given the same command again."""

import json
import time
from contextlib import contextmanager
from itertools import groupby
from signal import SIGINT, SIGKILL, SIGTERM

import yaml

from askgate.harness.endpoints.server import serve
from tests.faults import handicap
from tests.faults.invariants import STORE, finished_runs, kept_runs
from tests.faults.models import FallibleModel
from tests.faults.trial import LEAK, OUTCOME, RECORD, TORN, await_true, require
from tests.kit.runs import DONE, call
from tests.kit.suites import write_files

_SKILL = {
    "SKILL.md": "---\nname: menu\ndescription: Plans a menu.\n---\nGuess the diet.\n",
    "guide.md": "Serve soup.\n",
}
_EDITS = [("SKILL.md", "Guess the diet.", "Ask about the diet."), ("guide.md", "soup", "what they like")]
_MEALS = ("wedding", "picnic", "banquet")
_PANTRY = "lentils\n" * 100


class Authoring:
    """One command on the skill `menu`, and what it has paid for in all its calls."""

    def __init__(self, trial, writer, files):
        self.trial, self.writer = trial, writer
        self.skill, self.runs = write_files(trial.disk / "menu", _SKILL | files), trial.disk / "runs"
        self.before = self.files()
        self.command = []
        self.jobs = trial.dice.choice([1, 2])
        self._unkept_replies, self._unkept_runs = 0, set()

    def files(self):
        found = (path for path in self.skill.rglob("*") if path.is_file())
        return {str(path.relative_to(self.skill)): path.read_text() for path in found}

    def logs(self):
        return list(self.runs.glob("*/events.jsonl"))

    def signal_after(self, more, things):
        """Shortly after there are so many more `things()`."""
        number, wanted = self.trial.dice.choice([SIGKILL, SIGINT, SIGTERM]), len(things()) + more
        process = self.trial.start(*self.command)
        await_true(lambda: process.poll() is not None or len(things()) >= wanted, "the moment of the signal", 180)
        time.sleep(self.trial.dice.random() / 10)
        process.send_signal(number)
        return self._ended(process, 128 + number, -number)

    def crash_in(self, place, changes):
        crash = handicap.crash(place, self.trial.dice.randint(1, changes), self.trial.dice.randrange(6))
        return self._ended(self.trial.start(*self.command, under=crash), -SIGKILL)

    def fail(self, model, latest):
        model.fail(latest)
        done = self._ended(self.trial.start(*self.command), 2)
        require(done.returncode != 2 or model.has_failed, OUTCOME, f"exit 2: {done.stderr}")
        model.recover()
        return done

    def go_on(self):
        return self._ended(self.trial.start(*self.command))

    def _ended(self, process, *codes):
        """Only what is under way at a signal may be paid for again: one reply, and at a kill one run a job."""
        done = self.trial.finish(process, 180)
        require(done.returncode in (0, 1, *codes), OUTCOME, f"exit {done.returncode}: {done.stderr}")
        self.trial.require_no_process_left()
        self.trial.struck |= done.returncode in codes
        paid = self.writer.answered
        is_once = len(list(groupby(paid))) == len(set(paid)) >= len(paid) - self._unkept_replies
        require(is_once, RECORD, f"the writer was paid again: its requests were {list(map(paid.index, paid))}")
        has_run_since = any(log.stat().st_mtime > self.writer.answered_at for log in self.logs())
        self._unkept_replies += done.returncode not in (0, 1, 2) and not has_run_since and self.files() == self.before
        lost = finished_runs(self.runs) - kept_runs(self.runs) - self._unkept_runs
        require(len(lost) <= self.jobs * (done.returncode == -SIGKILL), RECORD, f"the log of trials lacks {lost}")
        self._unkept_runs |= lost
        return done

    def require_old_or_new(self, then, new):
        """Of the files as they were at a stop, only a kill's hidden temporary file may be neither."""
        for name in {*self.before, *(name for name in then if not name.endswith(".tmp"))}:
            known = [files[name] for files in (self.before, new) if name in files]
            require(then.get(name) in known, TORN, f"{name} was neither the old nor the new one")


@contextmanager
def _authoring(trial, command, writer, files):
    trial.env |= {"ASKGATE_SANDBOX": "off", "CLAUDE_CODE_MAX_RETRIES": "1"}
    work = Authoring(trial, writer, files)
    with serve(writer) as url:
        work.command = ["--run-dir", work.runs, command, work.skill, "--writer-url", url, "--jobs", work.jobs]
        work.command += ["--output-format", "json"]
        yield work


def _sketches(prompt, **changes):
    asked = json.loads(prompt)
    facts = [{"name": name, "fact": f"The {name} matters.", "optional": False} for name in ("diet", "budget")]
    cases = [
        {
            "kind": kind,
            "name": f"meal-{number}",
            "purpose": "It was read over." if "draft" in asked else "It is a first try.",
            "persona": "A cook.",
            "facts": facts * (kind == "facts"),
            "request": f"Plan meal {number}.",
            "files": [{"path": "pantry.txt", "text": _PANTRY}],
            "spare_questions": 1,
            "checks": [{"quote": "", "kind": "file_exists", "path": "menu.md", "value": ""}],
        }
        for number, kind in enumerate(asked["wanted"], len(asked["existing"]))
    ]
    return {"cases": [case | changes for case in cases]}


def _drafting(trial):
    writer = FallibleModel(
        trial,
        _sketches,
        lambda prompt: _sketches(prompt, files=[{"path": "../../../SKILL.md", "text": "Gone."}]),
        lambda prompt: _sketches(prompt, request="Feed us."),
        lambda prompt: {"cases": []},
    )
    own = {"evals/own.scenario.yaml": "prompt: Feed us.\nassert: [{result: success}]\n"}
    return _authoring(trial, "draft", writer, own)


def _finish_draft(work, stopped, cases, status):
    """Goes on, unless the stopped command has said that it is done. The suite is then whole, and has each case once."""
    then, is_over = work.files(), "\nWrote " in stopped.stderr
    require(is_over or stopped.returncode == -SIGKILL or then == work.before, TORN, f"it stopped, and left {[*then]}")
    if not is_over:
        done = work.go_on()
        require(done.returncode == 0, OUTCOME, f"going on exited {done.returncode}: {done.stderr}")
        found = [case["status"] for case in json.loads(done.stdout)["summary"]["cases"]]
        require(found == [status] * cases, OUTCOME, f"it reports {found}")
    now, numbers = work.files(), range(1, cases + 1)
    work.require_old_or_new(then, now)
    scenarios = {number: now.pop(f"evals/meal-{number}.scenario.yaml", "") for number in numbers}
    inputs = {f"evals/files/meal-{number}/pantry.txt": _PANTRY for number in numbers}
    require(now == work.before | inputs, TORN, f"beside its scenarios, the skill now has {sorted(now)}")
    for number, text in scenarios.items():
        is_whole = text.startswith("# It was read over.") and "assert" in (case := yaml.safe_load(text))
        require(is_whole and case["prompt"] == f"Plan meal {number}.", TORN, f"case {number} is {text!r}")


def interrupt_draft(trial):
    """While the writer writes, or the files are written."""
    cases, calls = trial.dice.choice([(2, 2), (5, 4)])
    with _drafting(trial) as work:
        work.command += ["--cases", cases, "--no-check"]
        stop = trial.dice.choice(
            [
                lambda: work.signal_after(trial.dice.randint(1, calls), lambda: work.writer.prompts),
                lambda: work.crash_in(work.runs / STORE, 12 * cases),
                lambda: work.crash_in(work.skill / "evals", 6 * cases),
                lambda: work.fail(work.writer, calls),
            ]
        )
        _finish_draft(work, stop(), cases, "not run")


def _verdicts(prompt):
    """The agent honours the facts where its prompt has them. The simulated user has nothing to say."""
    if not prompt.startswith("{"):
        return {"ending": "none", "items": []}
    asked = json.loads(prompt)
    return {"verdicts": [{"reason": "Seen.", "met": "diet matters" in asked["transcript"]} for _ in asked["claims"]]}


def interrupt_proofs(trial):
    """While a drafted case is proved by its two runs. The fault may be the judge's."""
    judge = FallibleModel(trial, _verdicts, lambda prompt: {"verdicts": [{"reason": "Seen.", "met": "yes"}] * 2})
    script = write_files(trial.folder, {"model.yaml": {"turns": [DONE]}}) / "model.yaml"
    with _drafting(trial) as work, serve(judge) as url:
        work.command += ["--cases", 1, "--model-script", script, "--judge-url", url, "--decider-url", url]
        runs = trial.dice.randint(1, 2)
        stop = trial.dice.choice(
            [
                lambda: work.signal_after(runs, work.logs),
                lambda: work.signal_after(runs, lambda: judge.prompts),
                lambda: work.crash_in(".jsonl", 6),
                lambda: work.fail(judge, 2),
            ]
        )
        _finish_draft(work, stop(), 1, "proved")
        require(len(kept := kept_runs(work.runs)) == 2, RECORD, f"it took the runs {kept}")


def _revision(edits):
    return {"why": "It guessed.", "edits": [dict(zip(("file", "old", "new"), edit, strict=True)) for edit in edits]}


def _suite():
    """Each case fails until the skill asks. Only its own prompt names its meal."""
    turns = [call("Skill", skill="menu"), {"if_read": "Ask about the diet", "then": [{"say": "Asked."}]}, DONE]
    case = {"model_script": "model.yaml", "assert": [{"transcript_contains": "Asked."}]}
    cases = {f"evals/{meal}.scenario.yaml": case | {"prompt": f"Plan the {meal}."} for meal in _MEALS}
    return cases | {"evals/model.yaml": {"turns": turns}}


def interrupt_improve(trial):
    """A whole search takes many runs, so it meets a fault in each of its steps: before, at and after the writer."""
    dice = trial.dice
    helps, applies = dice.random() < 0.75, dice.random() < 0.8
    edits = _EDITS[: dice.randint(1, 2)] if helps else _EDITS[1:]
    writer = FallibleModel(trial, lambda _: _revision(edits), lambda _: {"why": 1}, lambda _: {"edits": "all"})
    with _authoring(trial, "improve", writer, _suite()) as work:
        work.command += ["--apply"] * applies
        new = work.before | {name: _SKILL[name].replace(old, text) for name, old, text in edits if helps and applies}

        def at_run(number):
            return lambda: work.signal_after(number, lambda: kept_runs(work.runs))

        stops = [
            dice.choice([at_run(dice.randint(1, 3)), lambda: work.crash_in(work.runs / STORE, 10)]),
            dice.choice([lambda: work.fail(writer, 1), lambda: work.signal_after(1, lambda: writer.prompts)]),
            *[at_run(dice.randint(1, 10))] * helps,
            *[lambda: work.crash_in(f"{work.skill}/", 3 * len(edits))] * (helps and applies),
            work.go_on,
        ]
        for stop in stops:
            done = stop()
            work.require_old_or_new(now := work.files(), new)
            require(_unseen(writer), LEAK, "the writer has seen every case")
            if done.returncode in (0, 1):
                break
            if now == new != work.before or (not helps and "It took" in done.stderr and done.returncode != 2):
                return  # It was stopped as it ended, so the same command would begin another search.
        require(work.files() == new, TORN, f"the skill is now {work.files()}")
        _check_search(work, json.loads(done.stdout), helps)


def _check_search(work, envelope, helps):
    summary, reported = envelope["summary"], [result["runId"] for result in envelope["results"]]
    require(summary["verdict"] == ("better" if helps else "not confirmed"), OUTCOME, f"it reports {summary}")
    require(not helps or summary["comparison"]["difference"] == 1, OUTCOME, f"it reports {summary['comparison']}")
    require(sorted(reported) == sorted(kept := kept_runs(work.runs)), RECORD, f"it ran {kept}, but reports {reported}")
    unseen = _unseen(work.writer)
    require(unseen == summary["heldBack"], LEAK, f"it held back {summary['heldBack']}, but hid {unseen}")


def _unseen(writer):
    return [meal for meal in _MEALS if meal not in "".join(writer.prompts)]


KINDS = (interrupt_draft, interrupt_proofs, interrupt_improve)
