import json
from contextlib import ExitStack

import pytest

from tests.kit import wait_until
from tests.kit.model import scripted_model
from tests.kit.runs import live_run, login, write_skill
from tests.kit.terminal import Terminal


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def terminal(stack, tmp_path):
    def start(*arguments, **options):
        stack.callback((started := Terminal(tmp_path, *arguments, **options)).close)
        return started

    return start


class Sitting:
    """A person at a terminal, and the live run whose gates they get."""

    def __init__(self, person, model, runs, source):
        self.person, self.model, self._runs, self._source = person, model, runs, source

    def finish(self, code=0):
        """The details of the person's answers, which must all have arrived under the right name."""
        self.person.finish(code)
        (path,) = wait_until(lambda: list(self._runs.glob("*/result.json")))
        theirs = [decision for decision in json.loads(path.read_text())["decisions"] if decision["by"] != "policy"]
        assert all((decision["by"], decision["delivered"]) == (self._source, True) for decision in theirs)
        return [decision["detail"] for decision in theirs]


@pytest.fixture
def at_prompt(stack, terminal, tmp_path):
    def sit(turns, *flags, env=None):
        model = stack.enter_context(scripted_model({"turns": turns}, tmp_path))
        arguments = ("--run-dir", "runs", "skill", write_skill(tmp_path), "Write the report.", *flags)
        return Sitting(terminal(*arguments, env=login(model) | (env or {})), model, tmp_path / "runs", "human")

    return sit


@pytest.fixture
def at_watch(stack, terminal, askgate):
    def sit(turns, *flags, env=None):
        person = terminal("watch", "D")
        run = stack.enter_context(live_run(askgate, turns, *flags, env=env))
        sitting = Sitting(person, run.model, run.runs, "external")
        sitting.run = run
        return sitting

    return sit


@pytest.fixture(params=["at_prompt", "at_watch"])
def sit(request):
    return request.getfixturevalue(request.param)
