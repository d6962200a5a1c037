"""What must hold after any run. Files are read as plain JSON, not with the code under test."""

import json
from collections import Counter
from contextlib import suppress

from tests.faults.answers import SLOT, TOKEN, slot_of
from tests.faults.trial import INVENTED, RECORD, TORN, require

STORE = ".askgate-evals"
_RESUME = "was cut off mid-stream"  # Claude Code to a model whose reply broke off. The turn goes on: there is no gate.
_NEWS = "<task-notification>"  # Background work has ended. A question in prose stays open.


def check_model(model, given):
    """For one run. Returns the answers that the model got."""
    received = received_answers(model, given)
    require(len(set(map(slot_of, received))) == len(received), INVENTED, f"two answers to one gate: {received}")
    return received


def received_answers(model, given):
    """All that the model was told after a gate is one answer, given for that gate."""
    received = set()
    for slot, text in _told_after_gates(model):
        tokens = set(TOKEN.findall(text))
        require(len(tokens) == 1 and tokens <= given, INVENTED, f"at {slot} the model was told {text[:300]!r}")
        require(slot_of(*tokens) == slot, INVENTED, f"{tokens} reached {slot}")
        received |= tokens
    return received


def check_record(runs, directory, received, given, is_exempt):
    """An answer was taken if the model got it, or the run marked its request as done.

    `is_exempt` tells the entries of the record that need no token.
    """
    taken = set(received)
    for request in directory.glob("req-*.json.done"):
        reply = directory / request.stem.replace("req", "resp")
        taken.update(TOKEN.findall(reply.read_text()) if reply.exists() else [])
    records = {
        "events.jsonl": logged(runs, "gate_answered"),
        "gates.jsonl": [gate for gate in _lines(runs, "gates.jsonl") if "reply" in gate],
    }
    for result in runs.glob("*/result.json"):
        records[result.name] = _whole(result, result.read_bytes())["decisions"]
    for status in runs.glob("*/status.json"):
        _whole(status, status.read_bytes())
    for name, entries in records.items():
        replies = [entry.get("reply") or entry["detail"] for entry in entries if not is_exempt(entry)]
        tokens = [token for reply in replies for token in TOKEN.findall(json.dumps(reply))]
        require(len(tokens) == len(replies) and set(tokens) <= given, RECORD, f"nobody gave all of {name}: {replies}")
        require(taken <= set(tokens), RECORD, f"{name} lacks {taken - set(tokens)}")
        require(set(Counter(map(slot_of, tokens)).values()) <= {1}, RECORD, f"{name} repeats a gate: {tokens}")


def logged(runs, event):
    return [line for line in _lines(runs, "events.jsonl") if line["event"] == event]


def finished_runs(runs):
    """The ids of those that ended without an error."""
    results = (_whole(path, path.read_bytes()) for path in runs.glob("*/result.json"))
    return {result["runId"] for result in results if not result.get("error")}


def kept_runs(runs):
    """The ids of those that a log of trials has, and that are not to be run again: at most their judge failed."""
    kept = set()
    for line in (line for log in runs.glob(f"{STORE}/*.jsonl") for line in log.read_bytes().splitlines()):
        with suppress(ValueError):  # Cut short.
            result = json.loads(line)["result"]
            kept |= set() if result["isError"] and not result.get("judgeFailed") else {result["runId"]}
    return kept


def _told_after_gates(model):
    for conversation in model.conversations:
        asked = None  # In prose, and not yet replied to.
        for exchange in conversation.exchanges[1:]:
            for call in exchange.calls:
                slot = SLOT.search(json.dumps(call.input))
                if slot and call.id in exchange.results:
                    yield slot[0], exchange.results[call.id]
            heard = "\n".join(exchange.heard)
            asked = SLOT.search(exchange.said) or asked
            is_reply = TOKEN.search(heard) or not (_RESUME in heard or _NEWS in heard or exchange.calls)
            if asked and is_reply:
                yield asked[0], heard
            if is_reply or _RESUME in heard:
                asked = None


def _lines(runs, name):
    """Without a last line that was cut short."""
    return [_whole(path, line) for path in runs.glob(f"*/{name}") for line in path.read_bytes().split(b"\n")[:-1]]


def _whole(path, data):
    try:
        return json.loads(data)
    except ValueError as error:
        require(False, TORN, f"{path.name}: {error}")
