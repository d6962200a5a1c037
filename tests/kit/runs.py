"""Skills, scripted turns and live runs of the real agent."""

import json
import time
from contextlib import contextmanager

import psutil

from tests.kit import wait_until
from tests.kit.model import scripted_model

FORMAT = {"question": "Which format?", "header": "Format", "options": ["Markdown", "PDF", "HTML"]}
PARTS = {"question": "Which parts?", "header": "Parts", "options": ["Summary", "Costs", "Risks"], "multiSelect": True}
DONE = {"say": "Done."}
UNTIL_RELEASED = "until [ -e outputs/released ]; do sleep 0.05; done"  # See `LiveRun.release_after_a_turn`.


def write_skill(folder, name="report"):
    skill = folder / name
    skill.mkdir(parents=True, exist_ok=True)
    (skill / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Writes a report.\n---\nAsk, then write.\n")
    return skill


def call(tool, **tool_input):
    return {"call": {"tool": tool, "input": tool_input}}


def login(model):
    """The environment of a user whose provider is this scripted model."""
    return {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy"}


def processes_in(folder):
    """The live processes that work in or below `folder`."""
    found = psutil.process_iter(["cwd", "cmdline", "status"])
    return [p.info for p in found if (p.info["cwd"] or "").startswith(str(folder)) and p.info["status"] != "zombie"]


def guard_of(process):
    """The shell that stops a run's agent if the run is killed."""
    (guard,) = (child for child in psutil.Process(process.pid).children() if child.cwd() == "/")
    return guard


@contextmanager
def slow_guard(process):
    """As on a busy machine: if the run is killed in the block, its agent has time to act before the guard does."""
    guard = guard_of(process)
    guard.suspend()
    try:
        yield
        time.sleep(2)  # Nothing is to happen, so there is no event to wait for.
    finally:
        guard.resume()


class LiveRun:
    """`askgate skill` in the background, with `D` as its gate directory unless the flags name another terminal."""

    def __init__(self, askgate, model, flags, env):
        self.askgate, self.model = askgate, model
        self.runs, self.directory = askgate.cwd / "runs", askgate.cwd / "D"
        has_fallback = any(str(flag).startswith(("--decider-", "--on-unanswered")) for flag in flags)
        self.process = askgate.start(
            *("--run-dir", self.runs, "skill", write_skill(askgate.cwd), "Write the report."),
            *("--output-format", "json", *flags, *([] if has_fallback else ["--decider-dir", "D"])),
            env=login(model) | env,
        )

    def gate(self, seq):
        path = self.directory / f"req-{seq}.json"
        wait_until(lambda: path.exists() or self.process.poll() is not None)
        assert path.exists(), self.process.communicate()[1]
        return json.loads(path.read_text())

    def release_after_a_turn(self):
        (log,) = wait_until(lambda: list(self.runs.glob("*/events.jsonl")))
        wait_until(lambda: b'"turn_ended"' in log.read_bytes())
        (log.parent / "work/outputs/released").touch()

    def answer(self, seq, *flags, code=0):
        return self.askgate("answer", "D", "--gate", seq, *flags, code=code)

    def finish(self, code=0):
        return self.askgate.finish(self.process, code)


@contextmanager
def live_run(askgate, turns, *flags, env=None, **script):
    """The model is served from this process, so a test can see what it received."""
    with scripted_model({"turns": turns, **script}, askgate.cwd) as model:
        yield LiveRun(askgate, model, flags, env or {})


def finished_run(askgate, turns, *flags, code=0, **options):
    """The finished command, and the model."""
    has_fallback = any(str(flag).startswith(("--decider-", "--on-unanswered")) for flag in flags)
    with live_run(askgate, turns, *flags, *([] if has_fallback else ["--on-unanswered", "fail"]), **options) as run:
        return run.finish(code), run.model
