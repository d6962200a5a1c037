"""A scripted model on loopback that keeps what it was sent."""

import json
import threading
from contextlib import contextmanager
from pathlib import Path

import yaml

from askgate.harness.endpoints.script import load_script, read_script
from askgate.harness.endpoints.scripted import ScriptedModel, dialect_for, is_side_call
from askgate.harness.endpoints.server import serve
from askgate.support.yaml_nodes import parse_yaml


class WatchedModel(ScriptedModel):
    def __init__(self, script, workspace):
        super().__init__(script, workspace)
        self.url = None
        self.requests = []  # Parsed bodies, in order.
        self.conversations = []

    def respond(self, request):
        if request.body and (dialect := dialect_for(request.path)):
            body = json.loads(request.body)
            conversation = dialect.read(request, body)
            with self._lock:
                self.requests.append(body)
                self.conversations.append(conversation)
        return super().respond(request)

    @property
    def side_calls(self):
        """The requests that are not the agent's turns, such as a judge's, as JSON text."""
        pairs = zip(self.requests, self.conversations, strict=True)
        return [json.dumps(body, ensure_ascii=False) for body, conversation in pairs if is_side_call(conversation)]

    def play_instead(self, turns):
        self._script = read_script(parse_yaml(_dump({"turns": turns}), "script.yaml"))

    @property
    def received(self):
        """All tool results and user text that the model got. Later requests repeat it; this does not."""
        texts = (text for conversation in self.conversations for text in conversation.received())
        return "\n".join(dict.fromkeys(texts))


@contextmanager
def scripted_model(script, workspace):
    """`script` is a dict, YAML text or the Path of a file."""
    if isinstance(script, Path):
        loaded = load_script(script)
    else:
        loaded = read_script(parse_yaml(script if isinstance(script, str) else _dump(script), "script.yaml"))
    model = WatchedModel(loaded, Path(workspace))
    with serve(model) as model.url:
        yield model


@contextmanager
def replies_held(model):
    released, respond = threading.Event(), model.respond

    def held(request):
        response = respond(request)
        if model.calls:  # A host may need its side calls to get as far as the first turn.
            released.wait()
        return response

    model.respond = held
    try:
        yield released.set
    finally:
        released.set()


def write_script(folder, turns, **more):
    path = Path(folder) / "model-script.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_dump({"turns": turns, **more}), encoding="utf-8")
    return path


def _dump(script):
    return yaml.safe_dump(script, sort_keys=False, allow_unicode=True)
