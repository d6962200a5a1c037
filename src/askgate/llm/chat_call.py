"""One call to a model at an OpenAI-compatible endpoint."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
import msgspec

from askgate.errors import ModelError
from askgate.gates.types import Json
from askgate.llm.http_client import client_for, usual_proxy
from askgate.llm.messages import Completion, Prompt, call_failed, timeout_s, without_thinking
from askgate.llm.spending import Usage
from askgate.support.json_text import parse_json

_REFUSED = (400, 422, 501)
# Tokenizers split a text into such pieces before they merge, so it has about as many tokens or more.
_PIECE = re.compile(r"[^\w\n]?[^\W\d]{1,16}|\d{1,3}| ?[^\s\w]+\n*|\s+")
_SMALLEST_WINDOW = 512  # A count below it is a stand-in, or leaves out what was cached.


class _Part(msgspec.Struct):
    type: str = "text"
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part | str] | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int
    completion_tokens: int
    cost: float | None = None  # OpenRouter adds it.


def chat_call(base_url: str, model: str | None, api_key: str | None, prompt: Prompt) -> Completion:
    body = _request_body(prompt) | ({"model": model} if model else {})
    response = _post(base_url, api_key, body)
    while response.status_code in _REFUSED and (plainer := _plainer(body, response.text)):
        response = _post(base_url, api_key, body := plainer)
    if response.status_code != 200:
        detail = f"HTTP {response.status_code}: {response.text}"
        raise call_failed(response.status_code, detail, _retry_after_s(response.headers))
    try:
        completion = _completion(parse_json(response.text))
    except (ValueError, LookupError, TypeError, msgspec.ValidationError):
        raise call_failed(None, f"not a chat completion: {response.text}") from None
    if completion.usage:
        _check_read_whole(f"{prompt.system}\n{prompt.text}", completion.usage.input_tokens)
    return completion


def _check_read_whole(text: str, tokens_read: int) -> None:
    """Refuses a reply to part of a prompt. Ollama cuts one to its context window, and only its count shows that."""
    least = len(_PIECE.findall(text))
    fills_a_window = tokens_read >= 2048 and tokens_read.bit_count() == 1 and tokens_read < 1.25 * least
    if tokens_read >= _SMALLEST_WINDOW and (tokens_read < 0.85 * least or fills_a_window):
        raise ModelError(
            f"the model read only {tokens_read:,} tokens of a prompt of {len(text):,} characters",
            "Give it a larger context window (for Ollama, set OLLAMA_CONTEXT_LENGTH), or choose another model.",
        )


def _request_body(prompt: Prompt) -> Json:
    images = [
        {"type": "image_url", "image_url": {"url": f"data:{image.media_type};base64,{image.base64}"}}
        for image in prompt.images
    ]
    content = [*images, {"type": "text", "text": prompt.text}] if images else prompt.text
    messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": content}]
    body: Json = {"messages": messages}
    if prompt.max_tokens:
        body["max_tokens"] = prompt.max_tokens
    if prompt.schema:
        named = {"name": "reply", "strict": True, "schema": prompt.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    return body


def _plainer(body: Json, refusal: str) -> Json | None:
    """The request to try after an endpoint has refused `body`, or None if there is none left."""
    body = dict(body)
    if "max_tokens" in body and "max_completion_tokens" in refusal:
        body["max_completion_tokens"] = body.pop("max_tokens")  # The only name that OpenAI's reasoning models take.
        return body
    return body if body.pop("response_format", None) else None


def _post(base_url: str, api_key: str | None, body: Json) -> httpx.Response:
    headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
    try:
        url = httpx.URL(base_url)
        url = url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        with client_for(url, usual_proxy(url)) as client:
            return client.post(url, json=body, headers=headers, timeout=timeout_s())
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise call_failed(None, f"{type(error).__name__}: {error}") from None


def _retry_after_s(headers: httpx.Headers) -> float:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0


def _completion(body: Json) -> Completion:
    choice = msgspec.convert(body["choices"][0], _Choice)
    text = without_thinking(_text_of(choice.message))
    completion = Completion(text, cut_short=choice.finish_reason == "length")
    try:
        used = msgspec.convert(body.get("usage"), _Usage)
    except msgspec.ValidationError:
        return completion
    return completion._replace(usage=Usage(used.prompt_tokens, used.completion_tokens), cost_usd=used.cost)


def _text_of(message: _Message) -> str:
    if not isinstance(message.content, list):
        return message.content or ""
    parts = (_Part(text=part) if isinstance(part, str) else part for part in message.content)
    return "".join(part.text for part in parts if part.type in ("text", "output_text"))
