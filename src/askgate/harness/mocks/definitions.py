"""Reading a mock server's folder: one Markdown file for each tool."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from askgate.errors import UsageError
from askgate.gates.types import Json
from askgate.harness.inputs import MockFolder
from askgate.harness.plugins import tool_prefix
from askgate.support.files import read_text
from askgate.support.front_matter import read_front_matter
from askgate.support.js_patterns import check_pattern
from askgate.support.yaml_types import convert

PATTERN = re.compile(r"/(.+)/([is]*)", re.DOTALL)


class MockKeys(Struct, frozen=True):
    type: Literal["fixed", "agent"] = "fixed"
    expect: dict[str, Any] = {}
    error: bool = False
    abort_when: str | list[str] = ""
    tools: list[str] = []  # Those that `_server.md` plays.

    def __post_init__(self) -> None:
        if self.error and self.type != "fixed":
            raise ValueError("`error` is for a fixed mock")
        if self.abort_when and self.type != "agent":
            raise ValueError("`abort_when` is for `type: agent`")
        for wanted in self.expect.values():
            if isinstance(wanted, str) and (pattern := PATTERN.fullmatch(wanted)):
                check_pattern(pattern[1], pattern[2])


class ListedTool(Struct, frozen=True, rename="camel"):
    name: str
    description: str = ""
    input_schema: Json = msgspec.field(default_factory=lambda: {"type": "object", "additionalProperties": True})


class _Listing(Struct):
    tools: list[ListedTool]


class Mock(Struct, frozen=True):
    server: str
    tool: ListedTool
    keys: MockKeys
    body: str
    folder: Path

    @property
    def full_name(self) -> str:
        """The tool's name as the agent calls it."""
        return tool_prefix(self.server) + self.tool.name


def load_mocks(folders: Sequence[MockFolder]) -> list[Mock]:
    """The folders' mocks. A later folder of the same server overrides an earlier one, file by file."""
    listed = {(folder.server, tool.name): tool for folder in folders for tool in _listed_tools(Path(folder.source))}
    mocks = {}
    for folder in folders:
        for name, keys, body in _tools_in(Path(folder.source)):
            tool = listed.get((folder.server, name), ListedTool(name))
            mocks[folder.server, name] = Mock(folder.server, tool, keys, body, Path(folder.source))
    return list(mocks.values())


def _tools_in(folder: Path) -> Iterator[tuple[str, MockKeys, str]]:
    for file in sorted(folder.glob("*.md"), key=lambda file: (file.stem != "_server", file.name)):
        front, body = read_front_matter(file)
        keys = convert(front, MockKeys) if front and front.value else MockKeys()
        if file.stem == "_server":
            yield from ((name, msgspec.structs.replace(keys, type="agent"), body) for name in keys.tools)
        else:
            yield file.stem, keys, body


def _listed_tools(folder: Path) -> list[ListedTool]:
    file = folder / "_tools.json"
    if not file.exists():
        return []
    try:
        listing = msgspec.json.decode(read_text(file), type=_Listing | list[ListedTool])
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{file}:1: {error}", "Save the server's reply to tools/list there.") from None
    return listing.tools if isinstance(listing, _Listing) else list(listing)
