"""OpenAI's Responses protocol."""

import json
from collections.abc import Iterator

from askgate.gates.types import Json
from askgate.harness.endpoints import code_mode
from askgate.harness.endpoints.conversation import Conversation, ModelReply, RequestedCall, Tool, text_of
from askgate.harness.endpoints.host_tools import awaits_an_answer
from askgate.harness.endpoints.openai_chat import error_response as error_response
from askgate.harness.endpoints.server import Request, Response, event_stream, json_response


def read(request: Request, body: Json) -> Conversation:
    given = body["input"]
    items: list[Json] = [{"role": "user", "content": given}] if isinstance(given, str) else given
    conversation = Conversation(body.get("model", ""), bool(body.get("stream")), _offered(body, items))
    conversation.system.append(body.get("instructions") or "")
    for item in items:
        match item.get("type", "message"), item.get("role"):
            case "function_call", _ if code_mode.WAITING in item["call_id"]:
                pass  # Not one of the script's turns.
            case "function_call", _:
                arguments = json.loads(item["arguments"] or "{}")
                conversation.model_said(call=RequestedCall(item["call_id"], item["name"], arguments))
            case "custom_tool_call", _:
                conversation.model_said(call=code_mode.call_in(item["call_id"], item["input"]))
            case "function_call_output" | "custom_tool_call_output", _:
                conversation.tool_returned(item["call_id"].partition(code_mode.WAITING)[0], text_of(item["output"]))
            case "message", "assistant" if awaits_an_answer(conversation):
                pass  # Said while it waits, so not one of the script's turns either.
            case "message", "assistant":
                conversation.model_said(text_of(item["content"]))
            case "agent_message", _:  # A sub-agent's task, or its report. A scripted one is not really encrypted.
                parts = (part.get("text") or part.get("encrypted_content", "") for part in item["content"])
                conversation.user_said("".join(parts))
            case "message", "user":
                conversation.user_said(text_of(item["content"]))
            case "message", _:
                conversation.system.append(text_of(item["content"]))
    return conversation


def write(conversation: Conversation, reply: ModelReply) -> Response:
    output = [_reasoning(reply)] if reply.thinking else []
    output += [_message(reply)] if reply.text or not reply.calls else []
    output += (_call(call, conversation) for call in reply.calls)
    usage = {
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
    head = {"id": f"resp_{reply.id}", "object": "response", "created_at": 0, "model": conversation.model}
    response = head | {"status": "completed", "output": output, "usage": usage}
    if not conversation.stream:
        return json_response(response)
    events: list[Json] = [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        *(event | {"output_index": at} for at, item in enumerate(output) for event in _item_events(item)),
        {"type": "response.completed", "response": response},
    ]
    return event_stream((event["type"], event) for event in events)


def _offered(body: Json, items: list[Json]) -> list[Tool]:
    if (body.get("text") or {}).get("format", {}).get("type") == "json_schema":
        return []  # A side call, such as for a title. Codex lists tools there too.
    added = [tool for item in items if item.get("type") == "additional_tools" for tool in item["tools"]]
    tools = [*_tools(body.get("tools")), *_tools(added)]
    return [*code_mode.NESTED_TOOLS, *tools] if any(tool.name == code_mode.EXEC for tool in tools) else tools


def _tools(declared: list[Json] | None, namespace: str | None = None) -> Iterator[Tool]:
    for tool in declared or ():
        if tool["type"] == "namespace":
            yield from _tools(tool["tools"], tool["name"])
        elif tool["type"] == "function" or tool.get("name") == code_mode.EXEC:
            yield Tool(tool["name"], tool.get("parameters") or {}, namespace)


def _reasoning(reply: ModelReply) -> Json:
    return {"type": "reasoning", "id": f"rs_{reply.id}", "summary": [{"type": "summary_text", "text": reply.thinking}]}


def _message(reply: ModelReply) -> Json:
    content = [{"type": "output_text", "text": reply.text, "annotations": []}]
    return {"type": "message", "id": f"msg_{reply.id}", "role": "assistant", "content": content}


def _call(call: RequestedCall, conversation: Conversation) -> Json:
    runner = conversation.tools.get(code_mode.EXEC)
    if runner and (call.name not in conversation.tools or code_mode.EXEC in (call.name, call.namespace)):
        item = {"type": "custom_tool_call", "id": f"ctc_{call.id}", "call_id": call.id, "name": runner.name}
        return item | {"input": code_mode.program_for(call)}
    item = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, "name": call.name}
    namespace = {"namespace": call.namespace} if call.namespace else {}
    return item | namespace | {"arguments": json.dumps(call.input)}


def _item_events(item: Json) -> Iterator[Json]:
    is_message = item["type"] == "message"
    yield {"type": "response.output_item.added", "item": item | ({"content": []} if is_message else {})}
    if is_message:
        delta = {"item_id": item["id"], "content_index": 0, "delta": text_of(item["content"])}
        yield {"type": "response.output_text.delta"} | delta
    yield {"type": "response.output_item.done", "item": item | {"status": "completed"}}
