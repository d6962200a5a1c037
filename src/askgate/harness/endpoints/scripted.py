"""A model that follows a script.

It keeps no place in the script: each request carries the conversation, and the conversation shows the turn.
"""

import json
import threading
import time
import zlib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from askgate.harness.endpoints import anthropic, code_mode
from askgate.harness.endpoints.anthropic import HistoryReader
from askgate.harness.endpoints.conversation import (
    Conversation,
    Dialect,
    Exchange,
    ModelReply,
    RequestedCall,
    Tool,
    answer_to,
    opening_of,
    picks_in,
    user_words,
)
from askgate.harness.endpoints.host_tools import (
    ASYNC_QUESTION_TOOL,
    AWAITED,
    awaits_an_answer,
    question_call,
    shell_call,
)
from askgate.harness.endpoints.script import (
    NoTurn,
    Placeholders,
    Script,
    ScriptedBranch,
    ScriptedCall,
    ScriptedCondition,
    Step,
    Steps,
    Turn,
    listed,
)
from askgate.harness.endpoints.server import Request, Response, json_response
from askgate.llm.messages import SCHEMA_TOOL
from askgate.support.text import count, one_line

NO_TURN_STATUS = 424  # Claude Code answers a 400 or 422 by trying again with other features and models.
_SIDE_TOOLS = {SCHEMA_TOOL, "DeferredToolPlaceholder"}  # What a side call offers if it wants a reply by schema.
_SIDE_REPLY = "Scripted reply."
_CHARS_PER_TOKEN = 4
_MAX_INPUT_TOKENS = 30_000  # Any more, and an agent might compact away the turns that we count.
_MODULES = {
    "/messages": "anthropic",
    "/chat/completions": "openai_chat",
    "/responses": "openai_responses",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
}


class ScriptedModel:
    def __init__(self, script: Script, workspace: Path) -> None:
        self.failure: str | None = None  # Why the script first had no turn for a request.
        self.calls = 0  # Turns served, without side calls.
        self._script = script
        self._workspace = workspace
        self._subagent_numbers: dict[
            str, dict[str | None, int]
        ] = {}  # Sub-agents with one prompt, kept apart by number.
        self._still_to_play: dict[str, Steps] = {}  # By conversation, after its latest request.
        self._refusals: dict[tuple[str, int], ModelReply] = {}  # By conversation and step.
        self._reader = HistoryReader()
        self._lock = threading.Lock()

    def respond(self, request: Request) -> Response:
        dialect = dialect_for(request.path)
        if dialect is None or request.method != "POST":
            return _housekeeping(request)
        try:
            if dialect is anthropic:
                conversation = self._reader.read(request)
            else:
                conversation = dialect.read(request, json.loads(request.body))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            return dialect.error_response(400, f"the scripted model cannot read this request: {error!r}")
        try:
            return self._reply(request, dialect, conversation)
        except NoTurn as error:
            with self._lock:
                self.failure = self.failure or str(error)
            return dialect.error_response(NO_TURN_STATUS, str(error))

    def warnings(self) -> Iterator[str]:
        """Messages on the turns that were never played, except in cases that a branch did not take."""
        for steps in filter(None, list(self._still_to_play.values())):
            lines = ", ".join(dict.fromkeys(str(step.line) for step in steps))
            yield f"{self._script.source}: {count(len(steps), 'turn')} never played (line {lines})"

    def _reply(self, request: Request, dialect: Dialect, conversation: Conversation) -> Response:
        if (waits := code_mode.wait_calls(conversation, len(request.body))) or awaits_an_answer(conversation):
            return dialect.write(conversation, ModelReply(f"waiting_{len(request.body)}", "", waits, 0, 0))
        if not is_side_call(conversation):
            thread, steps = self._thread(conversation, request.headers.get("x-claude-code-agent-id"))
            step = self._due(conversation, thread, steps)
            with self._lock:
                self.calls += 1
        else:
            thread, step = "side", self._side_call(conversation)
        reply_id = f"{thread}_{len(conversation.exchanges)}" + (
            f"_refused{len(self._refusals)}" if step.turn.refuse else ""
        )
        placeholders = Placeholders(conversation, self._workspace)
        try:
            thinking, note, text = placeholders.fill([step.turn.think, step.turn.note, step.turn.say or ""])
            if step.turn.refuse and dialect is not anthropic:
                raise NoTurn("`refuse` needs an agent that speaks Anthropic's protocol, such as Claude Code")
            calls = [
                _tool_call(f"toolu_{reply_id}_{number}", call, conversation, placeholders)
                for number, call in enumerate(step.turn.calls, 1)
            ]
        except NoTurn as error:
            raise NoTurn(f"{self._script.source}:{step.line}: {error}") from None
        time.sleep(step.turn.delay_ms / 1000)
        if step.turn.error:
            return dialect.error_response(step.turn.error, text or "a scripted error")
        tokens_in = estimate_input_tokens(request)
        tokens_out = _tokens(len(text) + sum(len(str(call.input)) for call in calls))
        if dialect is not anthropic:
            note, text = "", "\n".join(filter(None, (note, text)))
        reply = ModelReply(reply_id, text, calls, tokens_in, tokens_out, thinking, note, step.turn.refuse)
        if reply.refusal:
            self._refusals[thread, id(step)] = reply
        return dialect.write(conversation, reply)

    def _side_call(self, conversation: Conversation) -> Step:
        text = "\n".join([*conversation.system, *conversation.received()])
        default = Step(Turn(say=conversation.minimal_json_reply or _SIDE_REPLY), 0)
        return next((step for key, step in self._script.side_calls.items() if key in text), default)

    def _thread(self, conversation: Conversation, subagent: str | None) -> tuple[str, Steps]:
        """The turns that a conversation follows, and a name for it that is the same in every run."""
        opening = opening_of(conversation)
        key = next((key for key in self._script.subagents if key in opening), None)
        if key is None and subagent:
            raise NoTurn(f"{self._script.source} has no key in `subagents` that matches {one_line(opening)!r}")
        if key is None:
            return "main", self._script.turns
        name = f"{zlib.crc32(ascii(opening.replace(str(self._workspace), '')).encode()):08x}"
        with self._lock:
            numbers = self._subagent_numbers.setdefault(name, {})
            number = numbers.setdefault(subagent, len(numbers))
        return f"{name}{number or ''}", self._script.subagents[key]

    def _due(self, conversation: Conversation, thread: str, steps: Steps) -> Step:
        exchanges = conversation.exchanges
        pending = [iter(steps)]
        taken = 0
        while pending:
            step = next(pending[-1], None)
            if step is None:
                pending.pop()
            elif isinstance(step, ScriptedBranch):
                pending.append(iter(self._case(step, exchanges[: taken + 1])))
            elif isinstance(step, ScriptedCondition):
                read = (text for past in exchanges[: taken + 1] for text in (*past.results.values(), *user_words(past)))
                pending.append(iter(step.then if any(map(step.pattern.search, read)) else step.otherwise))
            elif (refusal := self._refusals.get((thread, id(step)))) and not _is_kept(refusal, exchanges[taken + 1 :]):
                continue
            elif (taken := taken + 1) == len(exchanges):
                self._still_to_play[thread] = [later for rest in reversed(pending) for later in rest]
                return step
        whose = "" if steps is self._script.turns else " for a sub-agent"
        last = one_line(conversation.received()[-1], 200) if conversation.received() else ""
        raise NoTurn(
            f"{self._script.source} has no turn {len(exchanges)}{whose}: "
            f"it ends after {count(taken, 'turn')}, and the model was then told {last!r}"
        )

    def _case(self, branch: ScriptedBranch, earlier: list[Exchange]) -> Steps:
        answer = answer_to(branch.question, earlier)
        if answer in branch.cases:
            return branch.cases[answer]
        picks = picks_in(answer or "", branch.question, earlier)
        for label, steps in branch.cases.items():
            if label in picks:
                return steps
        if branch.otherwise is None:
            got = "no answer" if answer is None else f"the answer {one_line(answer)!r}"
            raise NoTurn(
                f"{self._script.source}:{branch.line}: the model received {got} to {branch.question!r}, "
                "and this branch has no such case and no `otherwise`"
            )
        return branch.otherwise


def is_side_call(conversation: Conversation) -> bool:
    """Whether the request offers no tool that does any work, as one for a title or for a judge's verdict."""
    return conversation.tools.keys() <= _SIDE_TOOLS


def _is_kept(refusal: ModelReply, exchanges: list[Exchange]) -> bool:
    """Whether `exchanges` start with this reply. An agent that turns to another model drops it, and asks again."""
    call_ids = [call.id for call in refusal.calls]
    return any(first.said == refusal.text and [call.id for call in first.calls] == call_ids for first in exchanges[:1])


def _tool_call(
    call_id: str, call: ScriptedCall, conversation: Conversation, placeholders: Placeholders
) -> RequestedCall:
    if call.tool is not None:
        tool = conversation.tools.get(call.tool, Tool(call.tool, {}))
        arguments = placeholders.fill(call.input)
    elif call.shell is not None:
        tool, arguments = shell_call(placeholders.fill_command(call.shell), conversation)
    else:
        tool, arguments = question_call(listed(call.ask), conversation.tools)
        arguments = placeholders.fill(arguments)
        call_id += AWAITED if tool.name == ASYNC_QUESTION_TOOL else ""
    return RequestedCall(call_id, tool.name, arguments, tool.namespace)


def _housekeeping(request: Request) -> Response:
    if request.path.partition("?")[0].endswith(("/count_tokens", ":countTokens")):
        tokens = estimate_input_tokens(request)
        return json_response({"input_tokens": tokens, "totalTokens": tokens})
    return anthropic.error_response(404, f"a scripted model does not serve {request.method} {request.path}")


def estimate_input_tokens(request: Request) -> int:
    return min(_tokens(len(request.body)), _MAX_INPUT_TOKENS)


def _tokens(characters: int) -> int:
    return characters // _CHARS_PER_TOKEN + 1


def dialect_for(path: str) -> Dialect | None:
    """The protocol that a request speaks; None for a path that asks no model for a reply."""
    for ending, module in _MODULES.items():
        if path.partition("?")[0].endswith(ending):
            dialect: Dialect = import_module(f"askgate.harness.endpoints.{module}")
            return dialect
    return None
