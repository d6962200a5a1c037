"""Lines in the forms of Claude Code 2.1.12 to 2.1.199, which the pinned version cannot be made to write."""

import itertools
import json
from datetime import UTC, datetime
from uuid import UUID

_NUMBERS = itertools.count(1)
REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def line(kind, content, **more):
    number = next(_NUMBERS)
    time = datetime.fromtimestamp(1_770_000_000 + number, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    message = {"role": kind, "content": content}
    return {"type": kind, "message": message, "uuid": str(UUID(int=number)), "timestamp": time, **more}


def user(text, **more):
    return line("user", text, **more)


def command(name, words=""):
    tags = f"<command-name>/{name}</command-name>\n<command-args>{words}</command-args>"
    return user(f"<command-message>{name}</command-message>\n{tags}")


def says(text, **more):
    return line("assistant", [{"type": "text", "text": text}], **more)


def calls(tool, **arguments):
    return line("assistant", [{"type": "tool_use", "id": f"toolu_{next(_NUMBERS)}", "name": tool, "input": arguments}])


def edits():
    return calls("Edit", file_path="orders.py")


def asks(*texts, labels=("PDF", "HTML"), multi_select=False):
    options = [{"label": label, "description": label} for label in labels]
    questions = [{"question": text, "header": "Q", "options": options, "multiSelect": multi_select} for text in texts]
    return calls("AskUserQuestion", questions=questions)


def result(call, told="", details=None, **block):
    (used,) = call["message"]["content"]
    content = [{"type": "tool_result", "tool_use_id": used["id"], "content": told, **block}]
    return line("user", content, **({} if details is None else {"toolUseResult": details}))


def answered(question, answer, **options):
    return [call := asks(question, **options), result(call, details={"answers": {question: answer}})]


def timed_out(question):
    return [call := asks(question), result(call, "No response after 60s.", {"answers": {}, "afkTimeoutMs": 60000})]


def dismissed(question):
    return [call := asks(question), result(call, REJECTED, f"Error: {REJECTED}", is_error=True)]


def append(path, *lines, session="s1", cwd="/srv/shop"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps({"sessionId": session, "cwd": str(cwd)} | one) + "\n" for one in lines)
    return path
