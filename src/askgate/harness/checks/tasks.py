"""The assertions on the agent's list of tasks."""

import re
from typing import Literal

from msgspec import Struct

from askgate.gates.patterns import names_tool
from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, Observation, listing
from askgate.harness.checks.matching import Count, NamePattern, OnlyTrue, check_patterns, matching
from askgate.harness.checks.run_view import RunView
from askgate.support.text import count

TASKS = Family("Tasks")


class _ListedTask(Struct):
    id: str
    subject: str
    status: str = "pending"


class TaskStatus(Struct, frozen=True, forbid_unknown_fields=True):
    match: NamePattern
    status: Literal["pending", "in_progress", "completed", "cancelled", "deleted"]

    def __post_init__(self) -> None:
        check_patterns(self.match)


@TASKS.assertion("true")
def all_tasks_completed(run: RunView, _: OnlyTrue) -> Observation:
    """The agent's task list has a task, and every task that it did not delete is completed."""
    tasks = [task for task in _tasks(run) if task.status != "deleted"]
    unfinished = [task for task in tasks if task.status != "completed"]
    completed = Observation(bool(tasks) and not unfinished, _describe(run, "tasks", unfinished or tasks))
    return completed.unless(gaps.in_the_run(run))


@TASKS.assertion("3")
def task_count_min(run: RunView, least: Count) -> Observation:
    """The agent put at least this many tasks on its list."""
    tasks = _tasks(run)
    return Observation(len(tasks) >= least, _describe(run, count(len(tasks), "task"), tasks))


@TASKS.assertion("{match: draft, status: completed}")
def task_status(run: RunView, wanted: TaskStatus) -> Observation:
    """A task whose subject or id matches ended in this status."""
    tasks = _tasks(run)
    named = [task for task in tasks if matching(wanted.match, task.subject) or matching(wanted.match, task.id)]
    has_status = any(task.status == wanted.status for task in named)
    return Observation(has_status, _describe(run, "tasks", named or tasks)).unless(gaps.in_the_run(run))


def _tasks(run: RunView) -> list[_ListedTask]:
    tasks: dict[str, _ListedTask] = {}
    for call in run.calls:
        if not call.result or call.failed:
            continue
        if call.name == "TaskCreate":
            numbered = re.search(r"#(\w+)", call.result.text)
            task_id = numbered[1] if numbered else str(len(tasks) + 1)
            tasks[task_id] = _ListedTask(task_id, str(call.input.get("subject", "")))
        elif call.name == "TaskUpdate" and (task := tasks.get(str(call.input.get("taskId")))):
            task.subject = str(call.input.get("subject") or task.subject)
            task.status = str(call.input.get("status") or task.status)
        elif isinstance(todos := call.input.get("todos"), list) and "todo" in call.name.lower():
            # Each call gives the whole list. A task that was dropped keeps the last status that it had.
            for number, todo in enumerate((todo for todo in todos if isinstance(todo, dict)), 1):
                subject = str(todo.get("content", ""))
                tasks[subject] = _ListedTask(str(todo.get("id", number)), subject, str(todo.get("status", "pending")))
    return list(tasks.values())


def _describe(run: RunView, what: str, tasks: list[_ListedTask]) -> str:
    tools = run.session.tools
    if not tasks and tools and not any(names_tool("TaskCreate|.*Todo.*", tool) for tool in tools):
        return "no tasks: with this model the agent has no task tools"
    return listing(what, (f"{task.subject} ({task.status})" for task in tasks))
