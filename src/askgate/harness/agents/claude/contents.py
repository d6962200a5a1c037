"""What one of Claude Code's lines says, read without regard to earlier lines."""

from contextlib import suppress
from typing import Any

import msgspec

from askgate.gates.types import Json
from askgate.gates.wire import questions_from_json
from askgate.harness import events
from askgate.harness.agents.claude import messages
from askgate.support.json_text import parse_json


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


def session_started(init: messages.Init) -> events.SessionStarted:
    return events.SessionStarted(
        init.claude_code_version,
        init.model,
        init.session_id,
        init.tools,
        init.skills,
        {server.name: server.status for server in init.mcp_servers},
        [f"{error.plugin}: {error.message}" for error in init.plugin_errors],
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
