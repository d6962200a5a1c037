"""What Claude Code's lines say: the model's words, calls, outputs and totals; faults; and what is not known."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from askgate.gates.types import Json
from askgate.gates.wire import questions_from_json
from askgate.harness import events
from askgate.harness.agents.claude import messages
from askgate.harness.events import Event
from askgate.harness.sandbox.confinement import NO_NESTING, how_to_mend
from askgate.llm.claude_binary import no_login
from askgate.llm.messages import is_lasting
from askgate.support.files import MIB
from askgate.support.json_text import parse_json
from askgate.support.text import one_line

_MOST_BYTES = MIB
_CUT = re.compile(
    r"\A<persisted-output>|\[\d+ (?:characters|lines) truncated\]|^\[OUTPUT TRUNCATED"
    r"|\AError: result \(.{1,80}\) exceeds maximum allowed tokens",
    re.MULTILINE,
)
BAD_LOGIN = "authentication_failed"
_LASTING = {  # By the kind of an API error that the agent has given up on.
    "rate_limit": "a rate limit is reached; wait until it resets",
    "usage_limit": "a usage limit is reached; wait until it resets",
    "billing_error": "the account has no credit; add some, or use another login",
    "oauth_org_not_allowed": "the login's organisation may not use this; use another login",
    "model_not_found": "the provider does not know the model; check --model",
}
_PASSING = ("server_error", "overloaded")
_KNOWN_TYPES = (
    *("assistant", "user", "system", "result", "control_request", "control_cancel_request", "control_response"),
    *("command_lifecycle", "stream_event", "tool_progress", "tool_use_summary", "auth_status", "rate_limit_event"),
    *("prompt_suggestion", "conversation_reset", "active_goal", "keep_alive"),
)
# Of the many kinds of `system` line, only these are known to name a call or a request.
_KNOWN_SUBTYPES = (
    *("task_started", "task_progress", "task_updated", "task_notification", "permission_denied", "informational"),
    *("hook_started", "hook_progress", "hook_response", "control_request_progress", "session_state_changed"),
    *("model_refusal_fallback", "model_refusal_no_fallback", "api_retry", "thinking_tokens", "status"),
)
_SUSPICIOUS_FIELDS = {"tool_use_id", "tool_name", "request_id", "question", "questions", "input", "options"}
_KNOWN_BLOCKS = ("text", "thinking", "redacted_thinking", "tool_use", "fallback")
_KNOWN_TASKS = ("", "local_bash", "local_agent", "local_workflow", "monitor_mcp", "monitor_ws", "mcp_task")


def blocks(said: messages.MessageLine) -> list[messages.Block]:
    content = said.message.content
    return [messages.Block("text", content)] if isinstance(content, str) else content


def last_text(message: messages.Message) -> str:
    """The text that a message ends on; empty if it ends on something else, such as a call."""
    content = message.content
    return content if isinstance(content, str) else content[-1].text if content else ""


def text_of(content: Any) -> str:
    if isinstance(content, list):
        parts = (part.get("text", f"[{part.get('type')}]") for part in content if isinstance(part, dict))
        return "\n".join(map(str, parts))
    return content if isinstance(content, str) else ""


def questions_in(tool_input: Json) -> object:
    questions = tool_input.get("questions")
    if isinstance(questions, str):  # Models sometimes send the list as a JSON string.
        with suppress(ValueError):
            return parse_json(questions)
    return questions


def question_texts(tool_input: Json) -> list[str]:
    try:
        return [question.text for question in questions_from_json(questions_in(tool_input))]
    except ValueError:
        return []


def session_started(init: messages.Init, project_skills: list[str]) -> events.SessionStarted:
    return events.SessionStarted(
        init.claude_code_version,
        init.model,
        init.session_id,
        init.tools,
        init.skills,
        {server.name: server.status for server in init.mcp_servers},
        [f"{error.plugin}: {error.message}" for error in init.plugin_errors],
        project_skills,
    )


def total_usage(by_model: dict[str, messages.ModelUsage]) -> events.Usage:
    rows = map(msgspec.structs.astuple, by_model.values())
    return events.Usage(*map(sum, zip(*rows, strict=True)))


def turn_ended(result: messages.Result) -> events.TurnEnded:
    # Unlike `usage`, `model_usage` counts earlier turns and sub-agents.
    usage = total_usage(result.model_usage) if result.model_usage else result.usage
    success = result.subtype == "success" and not result.is_error
    text = result.result or ("" if success else "; ".join(result.errors) or result.subtype)
    out_of_turns = result.subtype == "error_max_turns"
    return events.TurnEnded(success, text, result.num_turns, usage, result.total_cost_usd, out_of_turns=out_of_turns)


def is_in_trace(data: Json) -> bool:
    """Whether `claude plugin eval` would show its graders this message."""
    if data.get("type") == "system":
        return str(data.get("subtype")).startswith(("init", "task_"))
    return data.get("type") in ("assistant", "user", "result") and not data.get("isReplay")


def whole_output(shown: str, tool_use_result: Any) -> tuple[str, bool]:
    """The text for the log, and whether it is partial. The path is never taken from text that a tool printed."""
    match tool_use_result:
        case {"persistedOutputPath": str(path), "persistedOutputSize": int(size)} if size <= _MOST_BYTES:
            with suppress(OSError), open(path, "rb") as file:
                if len(data := file.read(size + 1)) == size:
                    # The path stays in the text: a rerun learns from it where the file now lies.
                    return f"{data.decode(errors='replace')}\nFull output saved to: {path}", False
    return shown, bool(_CUT.search(shown))


class Speech:
    def __init__(self) -> None:
        self._count = 0
        self._positions: dict[str, list[int]] = {}  # By a line's id: which `AgentSaid` events it gave.

    def heard(self, said: messages.MessageLine, index: int) -> Iterator[Event]:
        """Current models put what they say before a call into a marked thinking block. Other thinking stays out."""
        block = blocks(said)[index]
        text = block.thinking if index in said.narration_block_indexes else block.text if block.type == "text" else ""
        if text:
            self._positions.setdefault(said.uuid, []).append(self._count)
            self._count += 1
            yield events.AgentSaid(text, said.parent_tool_use_id)

    def retract(self, line_ids: list[str]) -> Iterator[Event]:
        if positions := [position for line in line_ids for position in self._positions.pop(line, ())]:
            yield events.Retracted(positions)

    def model_switched(self, switch: messages.ModelSwitch) -> Iterator[Event]:
        yield from self.retract(switch.retracted_message_uuids)
        category = f" ({switch.api_refusal_category})" if switch.api_refusal_category else ""
        outcome = (
            f"the agent switched to {switch.fallback_model}" if switch.fallback_model else "no other model took over"
        )
        yield events.warning(f"{switch.original_model} refused{category}, and {outcome}")


def model_faults(said: messages.MessageLine) -> Iterator[events.Notice]:
    """The notices of a provider's failure. The main agent's ends its turn; it goes on without a sub-agent's work."""
    kind, is_subagent = str(said.error), said.parent_tool_use_id is not None
    if kind == "rate_limit" and is_lasting(None, last_text(said.message)):
        kind = "usage_limit"
    if kind == BAD_LOGIN:
        yield events.Notice(no_login(), is_warning=True, is_blocker=True)
    elif kind in _LASTING and not (is_subagent and kind == "model_not_found"):  # The skill names that one.
        yield events.Notice(_LASTING[kind], is_warning=True, is_blocker=True, is_fault=is_subagent)
    elif kind in _PASSING and is_subagent:
        text = f"a sub-agent's model failed: {one_line(last_text(said.message), 300)}"
        yield events.Notice(text, is_warning=True, is_fault=True)


def retry_notice(data: Json) -> events.Notice:
    kind, delay_ms = str(data.get("error")).replace("_", " "), data.get("retry_delay_ms")
    seconds = delay_ms / 1000 if isinstance(delay_ms, int | float) else 0.0
    return events.Notice(f"the model call failed ({kind}); the agent tries again", retry_in_s=seconds)


def sandbox_faults(output: str) -> Iterator[events.Notice]:
    """A notice if the output of a shell command that failed shows that the sandbox is the cause."""
    if found := re.match(r"(?:Exit code \d+\s+)?(apply-seccomp: .*)", output):
        text = f"the sandbox runs no command ({one_line(found[1], 200)}). {how_to_mend(NO_NESTING)}"
        yield events.Notice(text, is_warning=True, is_blocker=True, is_fault=True)


def unknown_warning(what: str) -> events.Notice:
    text = f"the agent sent {what}, which askgate does not know: a gate or a call may be missing from the record"
    return events.warning(text)


def unknown_in_line(data: Json) -> str | None:
    """What the line is, if it comes from a newer Claude Code and could hide a gate or a call."""
    kind, subtype = data.get("type"), data.get("subtype")
    if kind not in _KNOWN_TYPES:
        return f"a message of the type {kind}"
    if kind == "system" and subtype not in _KNOWN_SUBTYPES and _SUSPICIOUS_FIELDS & data.keys():
        return f"a system message of the type {subtype}"
    if subtype == "task_started" and data.get("task_type", "") not in _KNOWN_TASKS and not data.get("ambient"):
        return f"a task of the type {data['task_type']}"
    return None


def unknown_in_block(block: messages.Block) -> str | None:
    return (
        f"a call to {block.name} of the type {block.type}" if block.type not in _KNOWN_BLOCKS and block.name else None
    )
