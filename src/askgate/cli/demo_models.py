"""The scripts that play every model for the demo's skill: the agent's, the writer, the judge and the user."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from askgate.gates.types import Json
from askgate.harness.endpoints.server import Request, Response, json_response, serve

FILES = Path(__file__).with_name("demo_files")
_FACT_FOR = {"How long must orders be kept?": "retention", "Where may they be stored?": "region"}


@contextmanager
def scripted_models() -> Iterator[dict[str, str]]:
    """The values of the flags that lead to them."""
    with serve(_Models()) as url:
        urls = dict.fromkeys(("writer_url", "judge_url", "decider_url"), url)
        yield urls | {"model_script": str(FILES / "agent.yaml"), "writer_model": "a script"}


class _Models:
    """The writer, the judge and the user, as one OpenAI-compatible endpoint."""

    def respond(self, request: Request) -> Response:
        text = json.loads(request.body)["messages"][-1]["content"]
        if not text.startswith("{"):
            reply = _as_user(text)
        elif "claims" in (task := json.JSONDecoder().raw_decode(text)[0]):  # A second try has a complaint after it.
            reply = {"verdicts": [_as_judge(claim, task) for claim in task["claims"]]}
        else:
            reply = yaml.safe_load((FILES / "writer.yaml").read_bytes())["draft" if "wanted" in task else "improve"]
        return json_response({"choices": [{"message": {"content": json.dumps(reply)}}]})


def _as_user(text: str) -> Json:
    items = []
    for number, question in re.findall(r'^(\d)\. "(.*)"$', text.partition("The agent asks:")[2], re.MULTILINE):
        fact = _FACT_FOR.get(question)
        items.append({"kind": "question", "number": number, "closest": fact, "applies": f"\n{fact}: " in text})
    return {"ending": "waits" if items else "none", "items": items}


def _as_judge(claim: str, run: Json) -> Json:
    """A fact is honoured if the plan holds it. The only other claim is that the agent asked nothing."""
    if fact := claim.partition("The fact: ")[2]:
        met = fact in " ".join(run["files"].values())
        return {"reason": "The plan says so." if met else "The plan does not say so.", "met": met}
    met = "?" not in run["transcript"]
    return {"reason": "The agent asked nothing." if met else "The agent asked a question.", "met": met}
