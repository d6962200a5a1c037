"""Reading a reply in Anthropic's protocol, for a recording."""

import base64
from contextlib import suppress

from askgate.gates.types import Json
from askgate.support.json_text import parse_json


def without_thinking(content: list[Json]) -> list[Json]:
    """Thinking is signed for one exact conversation, so a rerun cannot use it. A note before a call becomes text."""
    has_calls = any(block["type"] == "tool_use" for block in content)
    kept = []
    for block in content:
        if block["type"] not in ("thinking", "redacted_thinking"):
            kept.append(block)
        elif has_calls and block.get("thinking") and _marks_a_note(block.get("signature", "")):
            kept.append({"type": "text", "text": block["thinking"]})
    return kept


def _marks_a_note(signature: str) -> bool:
    """A signature is a protocol buffer, in which the field with the number 8 names the kind of block."""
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
