"""Anthropic's Messages protocol."""

import json
from collections.abc import Iterator

from askgate.gates.types import Json
from askgate.harness.endpoints.conversation import Conversation, ModelReply, RequestedCall, Tool, text_of
from askgate.harness.endpoints.server import Request, Response, event_stream, json_response

NOTE_SIGNATURE = "Eg0KC0IJbmFycmF0aW9u"  # The shortest that marks a thinking block as a note to the user.
_THINKING_SIGNATURE = "c2NyaXB0ZWQ="
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}


def read(request: Request, body: Json) -> Conversation:
    tools = [Tool(t["name"], t["input_schema"]) for t in body.get("tools") or () if "input_schema" in t]
    conversation = Conversation(body.get("model", ""), bool(body.get("stream")), tools)
    conversation.system.append(text_of(body.get("system")))
    for message in body["messages"]:
        content = message["content"]
        blocks: list[Json] = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for block in blocks:
            match message["role"], block["type"]:
                case "assistant", "tool_use":
                    conversation.model_said(call=RequestedCall(block["id"], block["name"], block["input"]))
                case "assistant", _:
                    conversation.model_said(block.get("text", ""))
                case "user", "tool_result":
                    conversation.tool_returned(block["tool_use_id"], text_of(block.get("content")))
                case "user", _:
                    conversation.user_said(block.get("text", ""))
                case _, "text":
                    conversation.system.append(block["text"])
    return conversation


def write(conversation: Conversation, reply: ModelReply) -> Response:
    signed = ((reply.thinking, _THINKING_SIGNATURE), (reply.note, NOTE_SIGNATURE))
    content: list[Json] = [{"type": "thinking", "thinking": text, "signature": mark} for text, mark in signed if text]
    if reply.text or not (reply.calls or reply.refusal):
        content.append({"type": "text", "text": reply.text})
    content += [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.input} for call in reply.calls]
    return message_response(
        content,
        "refusal" if reply.refusal else "tool_use" if reply.calls else "end_turn",
        {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
        conversation.model,
        stream=conversation.stream,
        message_id=f"msg_{reply.id}",
        stop_details={"type": "refusal", "category": reply.refusal, "explanation": None} if reply.refusal else None,
    )


def message_response(
    content: list[Json],
    stop_reason: str,
    usage: Json,
    model: str,
    *,
    stream: bool,
    message_id: str,
    stop_details: Json | None = None,
) -> Response:
    message = {"id": message_id, "type": "message", "role": "assistant", "model": model}
    ending = {"stop_reason": stop_reason, "stop_sequence": None, "stop_details": stop_details}
    usage = {"input_tokens": 0, "output_tokens": 0} | usage
    if not stream:
        return json_response(message | ending | {"content": content, "usage": usage})
    opening = message | dict.fromkeys(ending) | {"content": [], "usage": usage | {"output_tokens": 0}}
    events: list[Json] = [
        {"type": "message_start", "message": opening},
        *(event | {"index": index} for index, block in enumerate(content) for event in _block_events(block)),
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]
    return event_stream((event["type"], event) for event in events)


def error_response(status: int, message: str) -> Response:
    """An error that the client is told not to retry."""
    kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")
    response = json_response({"type": "error", "error": {"type": kind, "message": message}}, status)
    response.headers["x-should-retry"] = "false"
    return response


def _block_events(block: Json) -> Iterator[Json]:
    blank: Json = {}
    deltas: list[Json] = []
    match block["type"]:
        case "text":
            blank = {"text": ""}
            deltas = [{"type": "text_delta", "text": block["text"]}]
        case "tool_use":
            blank = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        case "thinking":
            blank = {"thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block.get("signature", "")},
            ]
    yield {"type": "content_block_start", "content_block": block | blank}
    yield from ({"type": "content_block_delta", "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop"}
