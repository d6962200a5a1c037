"""What happens in a run, in terms that hold for every agent.

A run's log and a cassette are lists of these, so a field may be added, with a default, but never renamed.
`parent` is the id of the tool call that started a sub-agent, and None for the main agent.
"""

from typing import Literal, cast

import msgspec

from askgate.errors import AskgateError
from askgate.gates.types import Gate, Json, Source
from askgate.gates.wire import GateJson, ReplyJson, gate_from_json
from askgate.llm.spending import Usage as Usage
from askgate.support.text import printable

FaultCategory = Literal["usage", "unanswered", "runtime", "internal", "interrupted"]
ModelKind = Literal["live", "scripted", "recorded"]
StopCode = Literal["diverged", "answer", "not granted", "cut", "aborted", "triggered"]


class _Event(msgspec.Struct, tag_field="event", omit_defaults=True, kw_only=True):
    time: float | None = None  # When it was logged, in seconds since 1970. A cassette has none.


# From the agent.


class SessionStarted(_Event, tag="session_started"):
    """The agent is ready. A list is None where it does not tell."""

    agent_version: str = ""
    model: str = ""
    session_id: str = ""
    tools: list[str] | None = None
    skills: list[str] | None = None
    mcp_servers: dict[str, str] | None = None  # Name to status; "connected" means that it works.
    load_errors: list[str] = []  # Plugins that the agent could not load.
    project_skills: list[str] = []  # Like the built-in ones, they have no plugin's name before theirs.


class LoadFailed(_Event, tag="load_failed"):
    """A skill, a hook or the user's message did not take effect, so the run has not tested what it was meant to."""

    problem: str


class AgentSaid(_Event, tag="agent_said"):
    text: str
    parent: str | None = None


class Retracted(_Event, tag="retracted"):
    """The agent took back what it had said, as after a refusal. Readers of a log see neither that nor this."""

    positions: list[int]  # Among the run's `AgentSaid` events.


class ToolCalled(_Event, tag="tool_called"):
    id: str
    name: str
    input: Json
    parent: str | None = None
    questions: list[str] | None = None  # Set for a call to a question tool: what it asks.
    unprompted: bool = False  # See `TurnEnded`.
    asynchronous: bool = False  # A question that the model does not wait at.


class ToolReturned(_Event, tag="tool_returned"):
    id: str
    text: str
    is_error: bool = False
    answers: dict[str, str] | None = None  # From a question tool: what the agent really got, by question.
    malformed: bool = False  # The agent refused the call's input, so the tool never ran.
    partial: bool = False  # `text` is only a part of the output, so it cannot show that something is absent.


class SubagentStarted(_Event, tag="subagent_started"):
    id: str  # Of the tool call.
    agent_type: str
    description: str = ""
    declared_tools: list[str] = []  # From its definition. No agent reports them; they are added to the evidence.
    opaque: bool = False  # The log does not hold what it calls, nor the sub-agents that it starts.


class SubagentFinished(_Event, tag="subagent_finished"):
    id: str
    status: str  # "completed" means success.
    output: str = ""


class HookRan(_Event, tag="hook_ran"):
    name: str
    blocked: bool = False
    failed: bool = False
    output: str = ""


class Compacted(_Event, tag="compacted"):
    pass


class GateOpened(_Event, tag="gate_opened"):
    request: GateJson
    call_id: str | None = None  # The tool call whose result will show the answer.

    @property
    def gate(self) -> Gate:
        return gate_from_json(self.request)


class GateWithdrawn(_Event, tag="gate_withdrawn"):
    id: str


class TurnEnded(_Event, tag="turn_ended"):
    """The agent has ended a turn. Usage and cost are the run's so far, and None where it does not tell.

    A turn is `unprompted` while the model has read no user message since the previous one ended. A hook, a timer
    or the end of background work starts such a turn.
    """

    success: bool
    text: str = ""  # The last message, or what went wrong.
    model_turns: int | None = None  # In this turn alone.
    usage: Usage | None = None
    cost_usd: float | None = None
    unprompted: bool = False
    script_failed: bool = False  # A model script had no turn to give. No scenario can expect that.
    out_of_turns: bool = False  # It failed because it reached `max_turns`.
    served_model: str | None = None  # As the provider's first reply named it.


class Spent(_Event, tag="spent"):
    """The run's totals, where it ended in the middle of a turn."""

    usage: Usage
    cost_usd: float


class Idle(_Event, tag="idle"):
    """A turn has ended and the agent waits for the user. It may still start an unprompted turn."""

    still_running: list[str] = []  # Background work that is not waited for any longer.
    scheduled: list[str] = []  # Prompts that the agent has set a timer for.


class AgentGone(_Event, tag="agent_gone"):
    """The agent exited or cannot go on. Nothing follows."""

    reason: str
    hint: str | None = None


class Notice(_Event, tag="notice"):
    """Something that a person should read, from the agent's host or from askgate."""

    text: str
    is_warning: bool = False  # The result keeps it.
    is_blocker: bool = False  # Any other run on this model would fail alike.
    is_fault: bool = False  # The provider or the sandbox failed, so the run says nothing about the skill.
    retry_in_s: float | None = None  # A call to the model failed, and the agent waits this long.


def warning(text: str) -> Notice:
    return Notice(text, is_warning=True)


class TraceLine(_Event, tag="trace_line"):
    """A message of Claude Code's own output. It is logged only under `keep_trace`."""

    data: Json


# From the run.


class RunStarted(_Event, tag="run_started"):
    version: int  # Of the log's format.
    run_id: str
    name: str
    agent: str
    workspace: str
    sandboxed: bool
    model: ModelKind
    rules: list[str] = []  # Each rule in words, in order.
    allow_stall: bool = False
    mocked_tools: list[str] = []
    follow_ups: list[str] = []
    facts: dict[str, bool] | None = None  # Of the simulated user, if there is one: whether each is required.
    knows: dict[str, str] = {}  # The texts of those facts.
    counting: int = 1  # How the asking score counts questions.


class UserSaid(_Event, tag="user_said"):
    text: str
    is_follow_up: bool = False


class AnsweredItem(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing that the agent asked of a user with facts, and the facts that it drew out."""

    kind: Literal["question", "approval", "consent"]
    text: str
    facts: list[str] = []


class GateAnswered(_Event, tag="gate_answered"):
    reply: ReplyJson
    by: Source
    rules: list[int] = []  # Positions in `RunStarted.rules`.
    by_rule: list[str] = []  # The questions that rules answered, where `by` answered only the rest.
    unasked: bool = False  # Refused because nobody was there to ask.
    reworded: dict[str, str] = {}  # By question: the pinned wording, where a pin answered by similarity.
    facts: dict[str, list[str]] = {}  # By question that reached the simulated user: the facts that it drew out.
    items: list[AnsweredItem] | None = None  # In a run with a simulated user, whoever answered.
    improvised: bool = False
    by_model: bool = False  # A model played the simulated user.
    matched: dict[str, list[str]] = {}  # By question that the reader matched to a pin: the pin's own labels.


class EndingRead(_Event, tag="ending_read"):
    """A model has read the end of a turn that the rules were not sure of."""

    ending: Literal["waits", "offers", "none"]
    question: str  # The end of the turn's last message.


class ReaderFailed(_Event, tag="reader_failed"):
    """The reader could not be reached or gave no valid reply, so from here on only the rules read."""

    reason: str


class Stalled(_Event, tag="stalled"):
    """The agent waits on a prose question that nobody will answer, or did not wait for the answer."""

    question: str
    went_on: str | None = None  # What it did in place of waiting.
    hint: str | None = None  # Why no rule answered.


class Fault(msgspec.Struct, frozen=True):
    category: FaultCategory
    message: str
    hint: str | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        if isinstance(error, AskgateError):
            return cls(cast(FaultCategory, error.category), printable(error.message), error.hint)
        if isinstance(error, KeyboardInterrupt):
            return cls("interrupted", str(error) or "interrupted")
        if isinstance(error, OSError):
            return cls("runtime", printable(str(error)), "Check that path and its disk.")
        return cls("internal", f"{type(error).__name__}: {printable(str(error))}")


class EarlyStop(msgspec.Struct, frozen=True):
    """Why askgate ended a run on purpose. It is a finding about the skill, not a fault."""

    code: StopCode
    message: str
    hint: str | None = None


class RunEnded(_Event, tag="run_ended"):
    """The last event. With neither `fault` nor `stop`, the agent came to its own end."""

    fault: Fault | None = None
    stop: EarlyStop | None = None
    timed_out: bool = False  # The fault is the run's own time limit.
    is_blocker: bool = False  # Any other run would meet the same fault.


Event = (
    SessionStarted
    | LoadFailed
    | AgentSaid
    | Retracted
    | ToolCalled
    | ToolReturned
    | SubagentStarted
    | SubagentFinished
    | HookRan
    | Compacted
    | GateOpened
    | GateWithdrawn
    | TurnEnded
    | Spent
    | Idle
    | AgentGone
    | Notice
    | TraceLine
    | RunStarted
    | UserSaid
    | GateAnswered
    | EndingRead
    | ReaderFailed
    | Stalled
    | RunEnded
)
