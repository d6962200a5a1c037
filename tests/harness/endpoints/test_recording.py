import json

from askgate.harness.endpoints.anthropic import message_response
from askgate.harness.endpoints.recording import Recorder
from askgate.harness.endpoints.server import Request


class Parrot:
    def respond(self, request):
        content = [{"type": "text", "text": f"On {json.loads(request.body)['messages'][0]['content']}."}]
        return message_response(content, "end_turn", {}, "m", stream=True, message_id="1")


def ask(recorder, *texts):
    messages = [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(texts)]
    body = {"stream": True, "tools": [{"name": "Bash", "input_schema": {}}], "messages": messages}
    list(recorder.respond(Request("POST", "/v1/messages", {}, json.dumps(body).encode())).chunks)


def test_a_subagents_end_waits_for_the_turn_that_had_not_heard_of_it():
    recorder = Recorder(Parrot())
    ask(recorder, "main")
    ask(recorder, "R&D")
    ask(recorder, "main", "On main.", "Go on")
    ask(recorder, "main", "On main.", "Go on", "On main.", "<task-notification>On R&amp;D.</task-notification>")
    assert [turn.waits_for for turn in recorder.turns] == [0, 3, 0, 0]
