"""A run's events, arranged for assertions. Each view is built on first use."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from askgate.errors import ModelError
from askgate.gates.describe import describe_call
from askgate.gates.patterns import SUBAGENT_TOOLS
from askgate.gates.types import Json, Question, QuestionGate
from askgate.harness import events
from askgate.harness.agents.traits import traits_of
from askgate.harness.checks.evidence import Evidence
from askgate.harness.runs.result import RunResult
from askgate.llm.model import Model
from askgate.llm.spending import Account

E = TypeVar("E")


class ToolCall(NamedTuple):
    position: int  # In the event log.
    id: str
    name: str
    input: Json
    parent: str | None
    result: events.ToolReturned | None

    @property
    def failed(self) -> bool:
        return self.result is not None and self.result.is_error

    @property
    def succeeded(self) -> bool:
        return self.result is not None and not self.result.is_error

    def __str__(self) -> str:
        return describe_call(self.name, self.input)


class AskedQuestion(NamedTuple):
    position: int
    gate_id: str | None  # None for a prose question on which the run stalled.
    question: Question
    pinned: str | None = None  # Its pinned wording, if a pin answered it by similarity.

    @property
    def wordings(self) -> list[str]:
        return [self.question.text, *filter(None, [self.pinned])]


class Dispatch(NamedTuple):
    id: str
    agent_type: str
    description: str
    declared_tools: list[str]
    status: str
    output: str
    calls: list[ToolCall]

    def __str__(self) -> str:
        return f"{self.agent_type} ({self.description})" if self.description else self.agent_type


class RunView:
    """What an assertion is checked on."""

    def __init__(
        self, evidence: Evidence, result: RunResult, judge: Model | None = None, skill_files: Sequence[str] = ()
    ) -> None:
        self.evidence = evidence
        self.result = result
        self.agent = traits_of(result.agent)
        self.judge = judge  # Without one, only the judgements in the evidence count.
        self.skill_files = skill_files  # The judge reads them to know what an expectation refers to.
        self.account = Account()
        self.judge_error: ModelError | None = None
        self.asserted: dict[str, list[Any]] = defaultdict(list)  # The values of all the run's assertions, by key.

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.evidence.events if isinstance(event, kind)]

    @cached_property
    def session(self) -> events.SessionStarted:
        return next(iter(self.all(events.SessionStarted)), events.SessionStarted())

    @cached_property
    def workspace(self) -> str:
        return next((start.workspace for start in self.all(events.RunStarted)), "")

    def relative(self, path: str) -> str:
        """A path as the agent gave it, from the workspace if it lies there."""
        path = posixpath.normpath(path)
        return path.removeprefix(self.workspace + "/") if self.workspace else path

    @cached_property
    def transcript(self) -> str:
        return transcript_of(self.evidence)

    @cached_property
    def calls(self) -> list[ToolCall]:
        results = {result.id: result for result in self.all(events.ToolReturned)}
        return [
            ToolCall(position, event.id, event.name, event.input, event.parent, results.get(event.id))
            for position, event in enumerate(self.evidence.events)
            if isinstance(event, events.ToolCalled)
        ]

    @cached_property
    def subagent_calls(self) -> list[ToolCall]:
        return sorted(call for dispatch in self.dispatches for call in dispatch.calls)

    @cached_property
    def main_calls(self) -> list[ToolCall]:
        delegated = {call.id for call in self.subagent_calls}
        return [call for call in self.calls if call.id not in delegated]

    @cached_property
    def dispatches(self) -> list[Dispatch]:
        """The sub-agents. Where an agent does not announce them, they are read from the calls that started them."""
        started = {event.id: event for event in self.all(events.SubagentStarted)}
        finished = {event.id: event for event in self.all(events.SubagentFinished)}
        for call in self.calls:
            if call.name in SUBAGENT_TOOLS and call.id not in started and call.result and call.succeeded:
                agent_type = str(call.input.get("subagent_type") or "general-purpose")
                started[call.id] = events.SubagentStarted(call.id, agent_type, str(call.input.get("description", "")))
                finished.setdefault(call.id, events.SubagentFinished(call.id, "completed", call.result.text))
        dispatches = []
        for start in started.values():
            end = finished.get(start.id) or events.SubagentFinished(start.id, "unfinished")
            calls = [call for call in self.calls if call.parent == start.id]
            about = (start.agent_type, start.description, start.declared_tools)
            dispatches.append(Dispatch(start.id, *about, end.status, end.output, calls))
        return dispatches

    @cached_property
    def questions(self) -> list[AskedQuestion]:
        asked = []
        reworded = {answer.reply["id"]: answer.reworded for answer in self.all(events.GateAnswered)}
        for position, event in enumerate(self.evidence.events):
            if isinstance(event, events.GateOpened) and isinstance(gate := event.gate, QuestionGate):
                pinned, questions = reworded.get(gate.id, {}), () if gate.ending == "none" else gate.questions
                asked += [
                    AskedQuestion(position, gate.id, question, pinned.get(question.text)) for question in questions
                ]
            elif isinstance(event, events.Stalled) and not (asked and asked[-1].question.text == event.question):
                asked.append(AskedQuestion(position, None, Question(event.question)))
        return asked


def transcript_of(evidence: Evidence) -> str:
    """What the main agent said, without its tool calls."""
    said = (event for event in evidence.events if isinstance(event, events.AgentSaid))
    return "\n".join(event.text for event in said if event.parent is None)
