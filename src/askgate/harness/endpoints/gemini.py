"""Google's Gemini protocol."""

import json

from askgate.gates.types import Json
from askgate.harness.endpoints.conversation import Conversation, ModelReply, RequestedCall, Tool, text_of
from askgate.harness.endpoints.server import Request, Response, event_stream, json_response


def read(request: Request, body: Json) -> Conversation:
    model, _, method = request.path.partition("?")[0].rpartition("/")[2].partition(":")
    tools = [
        Tool(function["name"], function.get("parametersJsonSchema") or function.get("parameters") or {})
        for group in body.get("tools") or ()
        for function in group.get("functionDeclarations") or ()
    ]
    conversation = Conversation(model, method.startswith("stream"), tools)
    conversation.system.append(text_of(body.get("systemInstruction", {}).get("parts")))
    if schema := body.get("generationConfig", {}).get("responseJsonSchema"):
        conversation.minimal_json_reply = json.dumps(
            _minimal_instance(schema)
        )  # Its router would retry for a minute on text.
    for content in body["contents"]:
        for part in content["parts"]:
            if call := part.get("functionCall"):
                conversation.model_said(call=RequestedCall(_id(call), call["name"], call.get("args") or {}))
            elif result := part.get("functionResponse"):
                conversation.tool_returned(_id(result), _result_text(result["response"]))
            elif content.get("role") == "model":
                conversation.model_said("" if part.get("thought") else part.get("text", ""))
            else:
                conversation.user_said(part.get("text", ""))
    return conversation


def write(conversation: Conversation, reply: ModelReply) -> Response:
    parts: list[Json] = [{"text": reply.thinking, "thought": True}] if reply.thinking else []
    parts += [{"text": reply.text}] if reply.text or not reply.calls else []
    parts += [{"functionCall": {"id": call.id, "name": call.name, "args": call.input}} for call in reply.calls]
    body = {
        "responseId": reply.id,
        "modelVersion": conversation.model,
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": reply.input_tokens,
            "candidatesTokenCount": reply.output_tokens,
            "totalTokenCount": reply.input_tokens + reply.output_tokens,
        },
    }
    return event_stream([(None, body)]) if conversation.stream else json_response(body)


def error_response(status: int, message: str) -> Response:
    kind = "FAILED_PRECONDITION" if status < 500 else "INTERNAL"
    return json_response({"error": {"code": status, "status": kind, "message": message}}, status)


def _minimal_instance(schema: Json) -> object:
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {name: _minimal_instance(field) for name, field in schema["properties"].items()}
    return {"integer": 1, "number": 0, "boolean": False, "array": []}.get(str(schema.get("type")).lower(), "scripted")


def _id(part: Json) -> str:
    return str(part.get("id") or part["name"])


def _result_text(response: Json) -> str:
    text = response.get("output", response.get("error"))
    return text if isinstance(text, str) else json.dumps(response, ensure_ascii=False)
