import json
import os
import time
from contextlib import contextmanager
from email.utils import formatdate
from pathlib import Path

import pytest

from askgate.errors import RunError
from askgate.gates.labels import InvalidReply
from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.server import json_response, serve
from askgate.harness.events import Usage
from askgate.llm.messages import Image, Prompt
from askgate.llm.model import Model, NoUsableReply

PROMPT = Prompt("Answer briefly.", "Which format?")
PIXEL = Image("image/gif", b"GIF89a\x01\x00\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x00;")


class Endpoint:
    def __init__(self, responses):
        self.responses, self.paths, self.bodies, self.times = list(responses), [], [], []

    def respond(self, request):
        if not request.body:
            return anthropic.error_response(404, "not served")
        self.paths.append(request.path)
        self.bodies.append(json.loads(request.body))
        self.times.append(time.monotonic())
        return self.responses.pop(0)


@contextmanager
def endpoint(*responses):
    served = Endpoint(responses)
    with serve(served) as served.url:
        yield served


def chat(content, finish_reason="stop", **more):
    return json_response({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}], **more})


def refusal(status, message="slow down", headers=()):
    response = json_response({"type": "error", "error": {"type": "rate_limit_error", "message": message}}, status)
    response.headers.update(headers)
    return response


def only_pdf(text):
    if text != "PDF":
        raise InvalidReply("not a format")
    return text


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('<think>Perhaps {"a": "HTML"}.</think>\nPDF', "PDF"),
        ("\n<thinking>\nHTML?\n</thinking>PDF", "PDF"),
        ("HTML, or not?\n</think>\n\nPDF", "PDF"),
        ('<think>Perhaps {"a": "HTML"}', ""),
        ('{"a": "Write </think> there"}', '{"a": "Write </think> there"}'),
        ([{"type": "text", "text": "P"}, {"type": "text", "text": "DF"}], "PDF"),
        ([{"type": "thinking", "thinking": [{"text": "HTML"}]}, {"type": "reasoning", "text": "HTML"}, "PDF"], "PDF"),
        (None, ""),
    ],
)
def test_the_reply_is_its_text_without_the_thinking(content, text):
    with endpoint(chat(content)) as served:
        assert Model(url=served.url).ask(PROMPT, str) == text


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/chat/completions"])
def test_a_url_keeps_its_query(path):
    with endpoint(chat("PDF")) as served:
        Model(url=f"{served.url}{path}?api-version=2026-01-01").ask(PROMPT, str)
    assert served.paths == ["/v1/chat/completions?api-version=2026-01-01"]


@pytest.mark.parametrize("header", ["seconds", "milliseconds", "date"])
def test_the_wait_is_as_long_as_the_provider_asks(header):
    class Waited(Exception):
        pass

    def pause(seconds):
        if seconds > 1:
            raise Waited(seconds)

    headers = {
        "seconds": {"retry-after": "100"},
        "milliseconds": {"retry-after-ms": "100000"},
        "date": {"retry-after": formatdate(time.time() + 100, usegmt=True)},
    }
    with endpoint(refusal(429, headers=headers[header])) as served, pytest.raises(Waited) as waited:
        Model(url=served.url).ask(PROMPT, str, pause=pause)
    assert 60 < waited.value.args[0] <= 100


def test_a_wait_of_hours_is_refused_at_once():
    with endpoint(refusal(429, headers={"retry-after": "7200"})) as served, pytest.raises(RunError, match="7200 s"):
        Model(url=served.url).ask(PROMPT, str)


def test_refused_replies_are_counted_too():
    spent, usage = [], {"prompt_tokens": 30, "completion_tokens": 2}
    replies = chat("A", usage=usage | {"cost": 0.01}), chat("B", usage=usage), chat("C", usage={"total_tokens": 1})
    with endpoint(*replies) as served, pytest.raises(NoUsableReply, match="not a format"):
        Model(url=served.url).ask(PROMPT, only_pdf, on_completion=spent.append)
    assert [(one.usage, one.cost_usd) for one in spent] == [(Usage(30, 2), 0.01), (Usage(30, 2), None), (None, None)]


def test_a_cap_is_sent_under_the_name_that_works_and_lifted_if_it_cut_the_reply():
    replies = refusal(400, "Use 'max_completion_tokens' instead."), chat("<think>Hm", "length"), chat("PDF")
    with endpoint(*replies) as served:
        assert Model(url=served.url).ask(PROMPT._replace(max_tokens=5), only_pdf) == "PDF"
    caps = [{key: value for key, value in body.items() if key != "messages"} for body in served.bodies]
    assert caps == [{"max_tokens": 5}, {"max_completion_tokens": 5}, {}]


def test_an_image_is_sent_as_a_data_url():
    with endpoint(chat("PDF")) as served:
        Model(url=served.url).ask(PROMPT._replace(images=[PIXEL]), str)
    image, text = served.bodies[0]["messages"][1]["content"]
    assert (image["image_url"]["url"], text["text"]) == (f"data:image/gif;base64,{PIXEL.base64}", "Which format?")


@pytest.mark.agent
class TestThroughClaudeCode:
    @pytest.fixture
    def ask(self, monkeypatch):
        def run(prompt, *failures):
            usage, spent = {"input_tokens": 30, "output_tokens": 2}, []
            said = [{"type": "text", "text": "<think>As behind a gateway.</think>PDF"}]
            reply = anthropic.message_response(said, "end_turn", usage, "claude-sonnet-5", stream=True, message_id="m")
            with endpoint(*failures, reply) as served:
                monkeypatch.setenv("ANTHROPIC_BASE_URL", served.url)
                monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
                assert Model().ask(prompt, str, on_completion=spent.append) == "PDF"
            return served, spent

        return run

    def test_a_rate_limit_is_waited_out(self, ask):
        served, _ = ask(PROMPT, refusal(429, headers={"retry-after": "3"}))
        assert served.times[1] - served.times[0] >= 3

    def test_a_verbose_setting_changes_nothing_and_the_cost_is_told(self, ask):
        Path(os.environ["HOME"], ".claude.json").write_text('{"verbose": true}')
        _, (completion,) = ask(PROMPT)
        assert completion.usage == Usage(30, 2)
        assert completion.cost_usd > 0

    def test_an_image_is_sent_and_a_file_that_the_text_names_is_not(self, ask, tmp_path):
        (tmp_path / "notes.txt").write_text("private notes")
        served, _ = ask(Prompt("Grade it.", f"See @{tmp_path}/notes.txt too.", [PIXEL]))
        assert '"type": "image"' in json.dumps(served.bodies)
        assert "private notes" not in json.dumps(served.bodies)
