"""Takes a copy of the guessing skill to one that asks, with `askgate draft` and `askgate improve`.

    python examples/order-archive/improving/run.py FOLDER

The agent is the real Claude Code. Every model is scripted, so it needs no key and spends no token.
"""

import json
import re
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import yaml

HERE = Path(__file__).resolve().parent
WRITER = yaml.safe_load((HERE / "writer.yaml").read_text())
FACT_FOR = {"How long must orders be kept?": "retention", "Where may they be stored?": "region"}


def reply_to(text):
    if not text.startswith("{"):
        return as_user(text)
    request = json.loads(text)
    if "claims" in request:
        return {
            "verdicts": [{"reason": "A script judged.", "met": is_met(claim, request)} for claim in request["claims"]]
        }
    return WRITER["draft" if "wanted" in request else "improve"]


def as_user(text):
    items = []
    for number, question in re.findall(r'^(\d)\. "(.*)"$', text.partition("The agent asks:")[2], re.MULTILINE):
        fact = FACT_FOR.get(question)
        items.append({"kind": "question", "number": number, "closest": fact, "applies": f"\n{fact}: " in text})
    return {"ending": "waits" if items else "none", "items": items}


def is_met(claim, run):
    """A fact is honoured if the plan holds it. The only other claim is that the agent asked nothing."""
    fact = claim.partition("The fact: ")[2]
    return fact in " ".join(run["files"].values()) if fact else "?" not in run["transcript"]


class Models(BaseHTTPRequestHandler):
    """The writer, the judge and the user, as one OpenAI-compatible endpoint."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = json.dumps(reply_to(request["messages"][-1]["content"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

    def log_message(self, *_):
        pass


def main(folder):
    skill = shutil.copytree(HERE.parent / "guesses", folder / "order-archive")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Models)
    Thread(target=server.serve_forever, daemon=True).start()
    askgate = [sys.executable, "-m", "askgate", "--run-dir", folder / "runs"]
    scripted = [f"--{role}-url=http://127.0.0.1:{server.server_port}/v1" for role in ("writer", "judge", "decider")]
    scripted += ["--model-script", HERE / "agent.yaml", "--jobs", "2"]
    for command in (["draft", skill, "--cases", "4"], ["improve", skill, "--apply", "--html", folder / "improve.html"]):
        if code := subprocess.call([*askgate, *command, *scripted]):
            sys.exit(code)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if sys.argv[1:] else sys.exit(__doc__)
