"""The part of a run that a grader of `claude plugin eval` reads, laid out as that tool lays it out."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.checks.documents import DOCUMENT_STARTS, is_document
from askgate.harness.checks.evidence import is_written_by_host, read_inside
from askgate.harness.checks.judge import key_for
from askgate.harness.checks.kinds import NotChecked, known
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.workspace_files import MissingReader, link_on_the_way, text_of
from askgate.harness.options import Text
from askgate.llm.messages import Image
from askgate.support.files import MIB
from askgate.support.json_text import compact_json

_MAX_READ = 10 * MIB
_IMAGE_TYPES = {rb"\x89PNG\r\n": "png", rb"\xff\xd8\xff": "jpeg", rb"GIF8[79]a": "gif", rb"(?s)RIFF....WEBP": "webp"}
_KEPT_LINES = 12


class FileTarget(Struct, frozen=True, forbid_unknown_fields=True):
    source: Literal["file"]
    path: Text


Target = Literal["last_message", "trace", "files", "mock_calls"] | FileTarget


class NothingToGrade(Exception):
    """A target that is missing or unreadable. Its grader fails, even one that checks for absence."""


def target_text(run: RunView, target: Target) -> str:
    if isinstance(target, FileTarget):
        if image_type(data := bytes_of(run, target)):
            raise NothingToGrade(f"{target.path} is an image, not text")
        return data.decode("utf-8-sig", "replace")
    if target == "last_message":
        return next((said.text for said in reversed(run.all(events.AgentSaid)) if said.parent is None), "")
    if target == "files":
        return "\n".join(created_files(run))
    return "\n".join(map(compact_json, _trace(run) if target == "trace" else _mock_calls(run)))


def created_files(run: RunView) -> list[str]:
    before, after = known(run.evidence.inputs, "the files before the run"), known(run.evidence.files, "the files")
    return sorted(path for path in after if path not in before and not is_written_by_host(path))


def digest_of_file(run: RunView, target: FileTarget) -> str:
    """The file's digest. For a link, that of all the files made, since its own does not change with its target."""
    path, made = posixpath.normpath(target.path), run.evidence.artifacts
    if link_on_the_way(run, path) or any(artifact.link and artifact.path == path for artifact in made):
        return key_for(sorted(artifact.sha256 for artifact in made))
    if digest := known(run.evidence.files, "the workspace's files").get(path):
        return digest
    raise NothingToGrade(f"the workspace has no file {target.path}")


def bytes_of(run: RunView, target: FileTarget) -> bytes:
    digest_of_file(run, target)  # It raises if there is no such file.
    path = posixpath.normpath(target.path)
    if run.evidence.workspace is None:
        body = next((artifact.body for artifact in run.evidence.artifacts if artifact.path == path), None)
        if body is None:
            raise NotChecked(f"the text of {path} was not kept: it is unchanged, binary, large or a link")
        return body.encode()
    if (data := read_inside(run.evidence.workspace, path, _MAX_READ)) is None:
        raise NothingToGrade(f"{path} is above {_MAX_READ // MIB} MiB, or no file of the workspace")
    return data


def image_type(data: bytes) -> str | None:
    return next((f"image/{kind}" for start, kind in _IMAGE_TYPES.items() if re.match(start, data)), None)


def for_a_judge(run: RunView, target: FileTarget) -> tuple[str, list[Image]]:
    """The file as text, or as an image."""
    if kind := image_type(data := bytes_of(run, target)):
        return "See the image.", [Image(kind, data)]
    if is_document(target.path, data):
        try:
            return text_of(run, posixpath.normpath(target.path)), []
        except MissingReader:
            raise
        except NotChecked as damaged:
            raise NothingToGrade(str(damaged)) from None
    if b"\0" in data or data.startswith(DOCUMENT_STARTS):
        raise NothingToGrade(f"{target.path} is neither text, a document nor an image that a judge can read")
    return target_text(run, target), []


def first_and_last_lines(trace: str) -> str:
    """What a judge gets of a trace."""
    lines = trace.strip().split("\n")
    if (left_out := len(lines) - 2 * _KEPT_LINES) > 0:
        lines[_KEPT_LINES:-_KEPT_LINES] = [f"[{left_out} lines left out]"]
    return shortened("\n".join(lines))


def shortened(text: str, chars: int = 100_000) -> str:
    """The text, or its start and its end with `chars` characters in all."""
    head, tail = chars - chars // 5, chars // 5
    left_out = len(text) - head - tail
    return f"{text[:head]}\n[{left_out} characters left out]\n{text[-tail:]}" if left_out > 0 else text


def _trace(run: RunView) -> Iterator[Json]:
    """Claude Code's own output lines. If those were not kept, or another agent ran, the events in the same shape."""
    if lines := run.all(events.TraceLine):
        yield from (line.data for line in lines)
        return
    for event in run.evidence.events:
        match event:
            case events.AgentSaid():
                yield _message("assistant", type="text", text=event.text)
            case events.ToolCalled():
                yield _message("assistant", type="tool_use", id=event.id, name=event.name, input=event.input)
            case events.ToolReturned():
                error = {"is_error": True} if event.is_error else {}
                yield _message("user", type="tool_result", tool_use_id=event.id, content=event.text, **error)
            case events.TurnEnded():
                yield {"type": "result", "is_error": not event.success, "result": event.text}


def _message(role: str, **block: object) -> Json:
    return {"type": role, "message": {"role": role, "content": [block]}}


def _mock_calls(run: RunView) -> Iterator[Json]:
    mocked = [tool for start in run.all(events.RunStarted) for tool in start.mocked_tools]
    if not mocked:
        raise NothingToGrade("the run had no mocks")
    for call in run.calls:
        if call.name in mocked and call.result:
            ending = {"isError": True, "verdict": "tool_error"} if call.failed else {"verdict": "ok"}
            yield {"tool": call.name, "input": call.input, "output": call.result.text, **ending}
