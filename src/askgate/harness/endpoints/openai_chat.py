"""OpenAI's Chat Completions protocol."""

import json

from askgate.gates.types import Json
from askgate.harness.endpoints.conversation import Conversation, ModelReply, RequestedCall, Tool, text_of
from askgate.harness.endpoints.server import Request, Response, event_stream, json_response


def read(request: Request, body: Json) -> Conversation:
    functions = [tool["function"] for tool in body.get("tools") or () if "function" in tool]
    tools = [Tool(function["name"], function.get("parameters") or {}) for function in functions]
    conversation = Conversation(body.get("model", ""), bool(body.get("stream")), tools)
    for message in body["messages"]:
        text = text_of(message.get("content"))
        match message["role"]:
            case "assistant":
                conversation.model_said(text)
                for call in message.get("tool_calls") or ():
                    name, arguments = call["function"]["name"], call["function"]["arguments"]
                    conversation.model_said(call=RequestedCall(call["id"], name, json.loads(arguments or "{}")))
            case "tool":
                conversation.tool_returned(message["tool_call_id"], text)
            case "user":
                conversation.user_said(text)
            case _:
                conversation.system.append(text)
    return conversation


def write(conversation: Conversation, reply: ModelReply) -> Response:
    message: Json = {"role": "assistant", "content": reply.text}
    if reply.thinking:
        message["reasoning_content"] = reply.thinking
    if reply.calls:
        message["tool_calls"] = [_call(index, call) for index, call in enumerate(reply.calls)]
    head = {"id": f"chatcmpl_{reply.id}", "created": 0, "model": conversation.model}
    ending = {"index": 0, "finish_reason": "tool_calls" if reply.calls else "stop"}
    usage = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
    if not conversation.stream:
        choices = [ending | {"message": message}]
        return json_response(head | {"object": "chat.completion", "choices": choices, "usage": usage})
    head["object"] = "chat.completion.chunk"
    chunks = [
        head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        head | {"choices": [ending | {"delta": {}}], "usage": usage},
        "[DONE]",
    ]
    return event_stream((None, chunk) for chunk in chunks)


def error_response(status: int, message: str) -> Response:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return json_response({"error": {"type": kind, "message": message}}, status)


def _call(index: int, call: RequestedCall) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.input)}
    return {"index": index, "id": call.id, "type": "function", "function": function}
