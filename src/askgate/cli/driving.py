"""What `gates` and `answer` do, apart from `click`, whose import takes longer than all the rest of a gate."""

import sys
from collections.abc import Iterable

from askgate.gates.flags import AnswerFlags, how_to_use, reply_from_flags
from askgate.gates.labels import InvalidReply
from askgate.gates.types import Json
from askgate.gates.wire import ReplyJson
from askgate.harness.deciders.directory.driver import GateFeed, open_gate, submit
from askgate.support.json_text import json_line
from askgate.support.text import tell

_PLAIN_OPTIONS = ("--gate", "--choose", "--answer", "--text")
_PLAIN_SWITCHES = ("--next", "--allow")


def print_lines(lines: Iterable[Json], *, just_one: bool = False) -> int:
    """Prints them, and returns the exit code: 1 if the run died."""
    line: Json = {}
    for line in lines:
        sys.stdout.buffer.write(json_line(line).encode() + b"\n")
        sys.stdout.buffer.flush()
        if just_one:
            break
    return int("error" in line)


def give_answer(directory: str, seq: int, flags: AnswerFlags) -> ReplyJson:
    gate = open_gate(directory, seq)
    try:
        reply = submit(directory, seq, gate, reply_from_flags(gate, flags))
    except InvalidReply as error:
        error.hint = error.hint or how_to_use(gate)
        raise
    shown = reply.get("answers") or {key: value for key, value in reply.items() if key != "id"}
    tell(f"✓ answered gate {seq}: {json_line(shown)}")
    return reply


def print_next(directory: str, after: int) -> int:
    return print_lines(GateFeed(directory, after + 1).follow(), just_one=True)


def answer_without_click(arguments: list[str]) -> int | None:
    """Handle the everyday spelling of `answer`; None leaves anything else, mistakes included, to `click`."""
    values: dict[str, list[str]] = {name: [] for name in (*_PLAIN_OPTIONS, "directory")}
    switches = set()
    words = iter(arguments)
    for word in words:
        if word in _PLAIN_SWITCHES:
            switches.add(word)
        elif word in _PLAIN_OPTIONS and (value := next(words, None)) is not None:
            values[word].append(value)
        elif word.startswith("-"):
            return None
        else:
            values["directory"].append(word)
    match values["directory"], values["--gate"]:
        case [directory], [seq] if seq.isascii() and seq.isdigit() and len(seq) < 10 and int(seq):
            flags = AnswerFlags(values["--choose"], values["--answer"], values["--text"], allow="--allow" in switches)
            give_answer(directory, int(seq), flags)
            return print_next(directory, int(seq)) if "--next" in switches else 0
    return None
