import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from email.utils import formatdate
from pathlib import Path
from textwrap import dedent

import pytest

from askgate.errors import ModelError, ModelUnavailable, RunError
from askgate.gates.labels import InvalidReply
from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.server import json_response, serve
from askgate.llm.messages import Image, Prompt, json_object_in, object_schema
from askgate.llm.model import NoUsableReply, model_for
from askgate.llm.spending import Account, Spending, Usage
from askgate.support.redaction import for_sharing

PROMPT = Prompt("Answer briefly.", "Which format?")
BY_SCHEMA = PROMPT._replace(schema=object_schema(format={"type": "string"}))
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


def ask_at(url, prompt, read, account=None, **options):
    return model_for("judge", url=url).ask(prompt, read, account or Account(), **options)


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
        assert ask_at(served.url, PROMPT, str) == text


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/chat/completions"])
def test_a_url_keeps_its_query(path):
    with endpoint(chat("PDF")) as served:
        ask_at(f"{served.url}{path}?api-version=2026-01-01", PROMPT, str)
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
        ask_at(served.url, PROMPT, str, pause=pause)
    assert 60 < waited.value.args[0] <= 100


def test_a_wait_of_hours_is_refused_at_once():
    with (
        endpoint(refusal(429, headers={"retry-after": "7200"})) as served,
        pytest.raises(ModelUnavailable, match="7200 s"),
    ):
        ask_at(served.url, PROMPT, str)


@pytest.mark.parametrize("status", [429, 500, 503, 529])
def test_an_outage_is_waited_out_for_as_long_as_the_agent_would(monkeypatch, status):
    monkeypatch.delenv("CLAUDE_CODE_MAX_RETRIES")
    waits, account = [], Account()
    monkeypatch.setattr("askgate.llm.model._wait", lambda seconds, pause: waits.append(seconds))
    with endpoint(*[refusal(status)] * 10, chat("PDF"), *[refusal(status)] * 11) as served:
        assert (ask_at(served.url, PROMPT, only_pdf, account), account.outage) == ("PDF", None)
        assert 120 < sum(waits) < 240
        with pytest.raises(ModelError, match=f"HTTP {status}") as raised:
            ask_at(served.url, PROMPT, only_pdf)
    assert not isinstance(raised.value, ModelUnavailable)


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (400, "Your credit balance is too low.", ModelUnavailable),
        (400, "You have reached your specified API usage limits.", ModelUnavailable),
        (429, "insufficient_quota", ModelUnavailable),
        (402, "Pay up.", ModelUnavailable),
        (404, "model: sonet", ModelUnavailable),
        (400, "sonet is not a valid model ID", ModelUnavailable),
        (401, "Who are you?", ModelUnavailable),
        (400, "The prompt is too long.", ModelError),
    ],
)
def test_a_refusal_says_whether_every_call_would_meet_it(status, message, kind):
    with endpoint(refusal(status, message)) as served, pytest.raises(kind) as raised:
        ask_at(served.url, PROMPT, str)
    assert (type(raised.value), len(served.bodies)) == (kind, 1)


@pytest.mark.parametrize(
    ("text", "tokens", "is_cut"),
    [
        ("Add it up. " * 7000, 4096, True),
        ("Add it up. " * 7000, 2051, True),
        ("Add it up. " * 1100, 4096, True),
        ("合计是多少。" * 7000, 4000, True),
        ("Add it up. " * 7000, 28_010, False),
        ("Add it up. " * 7000, 0, False),
        (("-" * 200 + "\n" + " " * 200) * 400, 2000, False),
    ],
    ids=lambda value: "" if isinstance(value, str) else None,
)
def test_a_reply_to_part_of_the_prompt_is_none(text, tokens, is_cut):
    refusing = pytest.raises(ModelError, match=f"read only {tokens:,} tokens") if is_cut else nullcontext()
    with endpoint(chat("PDF", usage={"prompt_tokens": tokens, "completion_tokens": 1})) as served, refusing:
        assert ask_at(served.url, PROMPT._replace(text=text), str) == "PDF"


def test_refused_replies_are_counted_too():
    account, usage = Account(), {"prompt_tokens": 30, "completion_tokens": 2}
    replies = chat("A", usage=usage | {"cost": 0.01}), chat("B", usage=usage), chat("C", usage={"total_tokens": 1})
    with endpoint(*replies) as served, pytest.raises(NoUsableReply, match="not a format"):
        ask_at(served.url, PROMPT, only_pdf, account)
    assert account.spent == [Spending("judge", Usage(30, 2), 0.01), Spending("judge", Usage(30, 2)), Spending("judge")]


def test_a_call_that_breaks_the_budget_is_counted_and_ends_the_work():
    account, usage = Account(budget_usd=0.05), {"prompt_tokens": 30, "completion_tokens": 2, "cost": 0.02}
    account.agent_usd = 0.04
    with endpoint(chat("PDF", usage=usage)) as served, pytest.raises(RunError, match=r"spent \$0.0600 of \$0.05"):
        ask_at(served.url, PROMPT, only_pdf, account)
    assert len(account.spent) == 1


def test_each_role_has_its_own_variables_and_a_flag_comes_first(monkeypatch):
    for name in ("JUDGE_MODEL", "JUDGE_API_KEY", "DECIDER_MODEL", "DECIDER_API_KEY"):
        monkeypatch.setenv(f"ASKGATE_{name}", name)
    for role, own in {"judge": "JUDGE", "mocks": "JUDGE", "decider": "DECIDER", "user": "DECIDER"}.items():
        assert model_for(role)[:4] == (role, f"{own}_MODEL", None, f"{own}_API_KEY")
        assert model_for(role, "opus").or_default("haiku").name == "opus"


def test_a_schema_is_sent_and_left_out_for_an_endpoint_that_refuses_it():
    with endpoint(refusal(400, "unknown field"), chat('{"format": "PDF"}')) as served:
        assert ask_at(served.url, BY_SCHEMA, json_object_in) == {"format": "PDF"}
    assert served.bodies[0]["response_format"]["json_schema"]["schema"] == BY_SCHEMA.schema
    assert "response_format" not in served.bodies[1]


def test_a_cap_is_sent_under_the_name_that_works_and_lifted_if_it_cut_the_reply():
    replies = refusal(400, "Use 'max_completion_tokens' instead."), chat("<think>Hm", "length"), chat("PDF")
    with endpoint(*replies) as served:
        assert ask_at(served.url, PROMPT._replace(max_tokens=5), only_pdf) == "PDF"
    caps = [{key: value for key, value in body.items() if key != "messages"} for body in served.bodies]
    assert caps == [{"max_tokens": 5}, {"max_completion_tokens": 5}, {}]


def test_an_image_is_sent_as_a_data_url():
    with endpoint(chat("PDF")) as served:
        ask_at(served.url, PROMPT._replace(images=[PIXEL]), str)
    image, text = served.bodies[0]["messages"][1]["content"]
    assert (image["image_url"]["url"], text["text"]) == (f"data:image/gif;base64,{PIXEL.base64}", "Which format?")


def test_the_process_ends_a_handshake_before_it_ends_itself():
    program = """
        import atexit, socket, sys, threading, traceback

        @atexit.register  # Before askgate's, so that it runs last.
        def show_threads():
            for frame in sys._current_frames().values():
                print(*(f"{step.filename}:{step.name}" for step in traceback.extract_stack(frame)))

        from askgate.llm.messages import Prompt
        from askgate.llm.model import model_for
        from askgate.llm.spending import Account

        silent = socket.create_server(("127.0.0.1", 0))
        judge = model_for("judge", url=f"https://127.0.0.1:{silent.getsockname()[1]}")
        threading.Thread(target=judge.ask, args=(Prompt("a", "b"), str, Account()), daemon=True).start()
        connection, _ = silent.accept()
        connection.recv(1)
    """
    done = subprocess.run([sys.executable, "-c", dedent(program)], capture_output=True, text=True, check=True)
    assert ("show_threads" in done.stdout, "ssl.py:do_handshake" in done.stdout, done.stderr) == (True, False, "")


@pytest.mark.agent
class TestThroughClaudeCode:
    @pytest.fixture
    def ask(self, monkeypatch):
        def run(prompt, *failures):
            usage, account = {"input_tokens": 30, "output_tokens": 2}, Account()
            said = [{"type": "text", "text": "<think>As behind a gateway.</think>PDF"}]
            reply = anthropic.message_response(said, "end_turn", usage, "claude-sonnet-5", stream=True, message_id="m")
            with endpoint(*failures, reply) as served:
                monkeypatch.setenv("ANTHROPIC_BASE_URL", served.url)
                monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
                assert ask_at(None, prompt, str, account) == "PDF"
            return served, account.spent

        return run

    def test_a_reply_by_schema_takes_one_call_and_one_in_another_shape_is_refused(self, monkeypatch):
        def reply(block, reason):
            usage = {"input_tokens": 30, "output_tokens": 2}
            return anthropic.message_response([block], reason, usage, "claude-sonnet-5", stream=True, message_id="m")

        prose = reply({"type": "text", "text": "PDF, I suppose."}, "end_turn")
        call = reply(
            {"type": "tool_use", "id": "t", "name": "StructuredOutput", "input": {"format": "PDF"}}, "tool_use"
        )
        with endpoint(prose, call) as served:
            monkeypatch.setenv("ANTHROPIC_BASE_URL", served.url)
            monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
            assert ask_at(None, BY_SCHEMA, json_object_in, account := Account()) == {"format": "PDF"}
        assert BY_SCHEMA.schema in [tool["input_schema"] for tool in served.bodies[0]["tools"]]
        assert "Your last reply was refused" in json.dumps(served.bodies[1])
        assert [spending.usage for spending in account.spent] == [Usage(30, 2)] * 2

    def test_a_rate_limit_is_waited_out(self, ask):
        served, _ = ask(PROMPT, refusal(429, headers={"retry-after": "3"}))
        assert served.times[1] - served.times[0] >= 3

    def test_a_verbose_setting_changes_nothing_and_the_cost_is_told(self, ask):
        Path(os.environ["HOME"], ".claude.json").write_text('{"verbose": true}')
        _, (spending,) = ask(PROMPT)
        assert spending.usage == Usage(30, 2)
        assert spending.usd > 0

    def test_an_image_is_sent_and_a_file_that_the_text_names_is_not(self, ask, tmp_path):
        (tmp_path / "notes.txt").write_text("private notes")
        served, _ = ask(Prompt("Grade it.", f"See @{tmp_path}/notes.txt too.", [PIXEL]))
        assert '"type": "image"' in json.dumps(served.bodies)
        assert "private notes" not in json.dumps(served.bodies)


def test_a_model_gets_a_marker_for_a_secret_and_its_reply_the_secret(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := 'made-up"token')
    monkeypatch.setenv("OTHER_TOKEN", other := "never-shown-to-it")
    marker, guess = map(for_sharing().redact, (secret, other))
    with endpoint(chat(json.dumps({"format": f"{marker} {guess}"}))) as served:
        reply = ask_at(served.url, BY_SCHEMA._replace(text=f"Is it {secret}?"), json.loads)
    assert "made-up" not in str(served.bodies)
    assert reply == {"format": f"{secret} {guess}"}


@pytest.mark.parametrize("figure", [-1, 10**30])
def test_a_figure_that_cannot_be_true_goes_into_no_total(figure):
    with endpoint(chat("PDF", usage={"prompt_tokens": 5, "completion_tokens": figure, "cost": figure})) as served:
        assert ask_at(served.url, PROMPT, str, account := Account()) == "PDF"
    assert account.spent == [Spending("judge", Usage(), None)]
