"""Anthropic's Messages protocol."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from askgate.gates.types import Json
from askgate.harness.endpoints.conversation import Conversation, Exchange, ModelReply, RequestedCall, Tool, text_of
from askgate.harness.endpoints.server import Request, Response, event_stream, json_response
from askgate.support.json_text import parse_json

NOTE_SIGNATURE = "Eg0KC0IJbmFycmF0aW9u"  # The shortest that marks a thinking block as a note to the user.
_THINKING_SIGNATURE = "c2NyaXB0ZWQ="
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}
_UNSETTLED = 6  # The agent moves its cache marks among the last messages, so those are read again.
_MOST_CONVERSATIONS = 16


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


def without_thinking(content: list[Json]) -> list[Json]:
    """The blocks without thinking, which is signed for one exact conversation. A note before a call becomes text."""
    has_calls = any(block["type"] == "tool_use" for block in content)
    kept = []
    for block in content:
        if block["type"] not in ("thinking", "redacted_thinking"):
            kept.append(block)
        elif has_calls and block.get("thinking") and _marks_a_note(block.get("signature", "")):
            kept.append({"type": "text", "text": block["thinking"]})
    return kept


def _marks_a_note(signature: str) -> bool:
    """Whether the block is a note. A signature is a protocol buffer, whose field 8 names the kind of block."""
    with suppress(ValueError):
        return b"\x42\x09narration" in base64.b64decode(signature + "==")
    return False


def assemble(stream: bytes) -> tuple[Json, bool]:
    """The message that a stream of server-sent events spells out, and whether it has ended."""
    message: Json = {}
    blocks: dict[int, Json] = {}
    inputs: dict[int, str] = {}
    whole: set[int] = set()
    for line in stream.split(b"\n")[:-1]:
        if not line.startswith(b"data:"):
            continue
        match parse_json(line[5:].decode()):
            case {"type": "message_start", "message": opening}:
                message = opening
            case {"type": "content_block_start", "index": index, "content_block": block}:
                blocks[index] = block
            case {"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": text}}:
                blocks[index]["text"] += text
            case {"type": "content_block_delta", "index": index, "delta": {"thinking": text}}:
                blocks[index]["thinking"] = blocks[index].get("thinking", "") + text
            case {"type": "content_block_delta", "index": index, "delta": {"signature": signature}}:
                blocks[index]["signature"] = signature
            case {"type": "content_block_delta", "index": index, "delta": {"partial_json": piece}}:
                inputs[index] = inputs.get(index, "") + piece
            case {"type": "content_block_stop", "index": index}:
                whole.add(index)
                if inputs.get(index):
                    with suppress(ValueError):  # The token limit can cut a call short.
                        blocks[index]["input"] = parse_json(inputs[index])
            case {"type": "message_delta", "delta": delta} as event:
                counted = {name: tokens for name, tokens in event.get("usage", {}).items() if tokens}
                message |= delta | {"usage": message.get("usage", {}) | counted}
            case {"type": "message_stop"}:
                return message | {"content": list(blocks.values())}, True
    content = [block for index, block in blocks.items() if index in whole or block.get("text")]
    has_calls = any(block["type"] == "tool_use" for block in content)
    # Either reason makes the agent ask for another turn, as it did when the stream broke off.
    return message | {"content": content, "stop_reason": "tool_use" if has_calls else "max_tokens"}, False


class _Messages(msgspec.Struct):
    messages: list[msgspec.Raw]


class _Beginning(NamedTuple):
    """A request up to the start of a turn of the model, and what was read from the messages in that."""

    text: bytes = b""
    head: bytes = b""  # The part of it that comes before the first message.
    exchanges: tuple[Exchange, ...] = ()
    system: tuple[str, ...] = ()

    def complete(self, rest: Conversation) -> Conversation:
        """The whole conversation. `rest` was read from the messages that follow, so its own opening is empty."""
        if self.text:
            rest.exchanges[:1] = self.exchanges
            rest.system[1:1] = self.system
        return rest


class HistoryReader:
    """A faster `read`, for requests that repeat the conversation. A beginning that it has seen is only compared."""

    def __init__(self) -> None:
        self._known: list[_Beginning] = []  # Only ever replaced whole, since requests come from many threads.

    def read(self, request: Request) -> Conversation:
        known = next((beginning for beginning in self._known if request.body.startswith(beginning.text)), _Beginning())
        shortened = known.head + request.body[len(known.text) :]
        body = json.loads(shortened)
        if known.text and body["messages"][0]["role"] != "assistant":  # Its last exchange has grown.
            return read(request, json.loads(request.body))
        if (settled := _settled_count(body["messages"])) and (starts := _starts_of_messages(shortened)):
            earlier = known.complete(read(request, {"messages": body["messages"][:settled]}))
            text = request.body[: len(request.body) - len(shortened) + starts[settled]]
            longer = _Beginning(text, shortened[: starts[0]], tuple(earlier.exchanges), tuple(earlier.system[1:]))
            self._known = [longer, *(other for other in self._known if other is not known)][:_MOST_CONVERSATIONS]
        return known.complete(read(request, body))


def _starts_of_messages(body: bytes) -> list[int]:
    try:
        messages = msgspec.json.decode(body, type=_Messages).messages
    except msgspec.DecodeError:  # Such as for half an emoji, which only Python's own parser accepts.
        return []
    starts, position = [], body.find(b'"messages"')
    for message in messages:
        starts.append(position := body.index(message, position))
        position += len(message)
    return starts


def _settled_count(messages: list[Json]) -> int:
    """How many of them come before a turn of the model that is not among the last."""
    for count in range(len(messages) - _UNSETTLED, 0, -1):
        before = messages[count - 1]
        if messages[count]["role"] == "assistant" and before["role"] == "user" and before["content"]:
            return count
    return 0
