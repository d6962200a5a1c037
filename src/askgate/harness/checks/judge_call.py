"""One call to a run's judge, which is charged to the run."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from askgate.errors import RunError
from askgate.harness.checks.kinds import NotChecked
from askgate.harness.checks.run_view import RunView
from askgate.harness.events import Usage
from askgate.harness.runs.interrupts import raise_if_interrupted
from askgate.harness.runs.spending import Spending

if TYPE_CHECKING:
    from askgate.llm.messages import Completion, Prompt

T = TypeVar("T")


def call_judge(run: RunView, prompt: "Prompt", read: Callable[[str], T], default_model: str | None = None) -> T:
    """A model or URL that the command line names comes before `default_model`."""
    from askgate.llm.model import Model

    def pause(seconds: float) -> None:
        raise_if_interrupted()
        time.sleep(min(seconds, 0.01))

    def count(completion: "Completion") -> None:
        run.spent.append(Spending("judge", completion.usage or Usage(), completion.cost_usd))

    judge = run.judge or Model()
    judge = judge if judge.name or judge.url else judge._replace(name=default_model)
    try:
        return judge.ask(prompt._replace(may_share_process=True), read, pause=pause, on_completion=count)
    except RunError as error:
        raise NotChecked(f"the judge gave no verdict: {error.message}") from None
