"""What a cassette of version 1 means. It has digests of the skill and of the scenario's file, and of nothing else.

A cassette of cowork-harness is read as one that lacks even those.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from askgate.harness.cassettes.format import Cassette, changed, source_file
from askgate.harness.runs.fingerprints import fingerprint_files
from askgate.harness.snapshots import UNREADABLE, file_digest, portable_digest, short_digest, stored_name, walk
from askgate.harness.spec import RunSpec

_NOT_THE_SKILL = ("__pycache__", "node_modules", "cassettes")
_TEST_FILES = (".cassette.json", ".scenario.yaml", ".scenario.yml")
_SKILLS_OWN_DOT_NAMES = (".claude-plugin", ".mcp.json")
_OWN_OUTPUT = ("events.jsonl", "exploration.json", ".askgate-run")

Fingerprint = dict[str, str]  # The digest of each file, by its path from the folder above its skill.


class Treatment(NamedTuple):
    """How a cassette is judged, where that depends on its version."""

    follows_its_scenario_file: bool = True  # Otherwise the scenario that it stores counts.
    takes_new_verdicts: bool = True
    needs_its_files_made_again: bool = True  # Otherwise a rerun only warns of a missing one.


def treatment_of(cassette: Cassette) -> Treatment:
    return Treatment() if cassette.seen else Treatment(False, False, False)


def skill_fingerprint(plugins: Sequence[str]) -> Fingerprint:
    """The digests of the skills' files. An exploration of version 1 holds them too."""
    files = {
        stored_name(os.path.normpath(os.path.join(os.path.basename(plugin), name))): _digest(Path(plugin, name))
        for plugin in plugins
        for name in _skill_files(Path(plugin))
    }
    return dict(sorted(files.items()))


def changes(
    cassette: Cassette, plugins: Sequence[str], fingerprint_of: Callable[[tuple[str, ...]], Fingerprint]
) -> Iterator[str]:
    """A sentence if the skill has changed, or may have."""
    if cassette.fingerprint is None:
        return
    # The skill folder's own name does not count: it is the checkout's where a repository is one skill.
    both = (cassette.fingerprint, fingerprint_of(tuple(plugins)))
    old, new = ({(name.partition("/")[2], sha) for name, sha in files.items()} for files in both)
    if names := sorted({name for name, _ in old ^ new}):
        yield changed("the skill", names)
    elif plugins and not cassette.fingerprint:
        yield "the recording holds no digest of the skill's files, so they may have changed"


def edited_scenario(cassette: Cassette, path: Path) -> Iterator[str]:
    """A sentence if the scenario's file was edited at all, since the cassette is not judged by it."""
    file = None if cassette.seen else source_file(cassette.source, path)
    if file and portable_digest(file) not in (None, cassette.source_digest):
        yield f"{file.name} changed since the recording, and only --assert-from judges this older cassette by it"


def changed_inputs(cassette: Cassette, spec: RunSpec) -> Iterator[str]:
    """A sentence if an upload or a folder differs from its copy in the recorded workspace."""
    if cassette.seen:
        return
    copies = {f"uploads/{path.name}": path for path in map(Path, spec.uploads)}
    copies |= {Path(folder.source).name: Path(folder.source) for folder in spec.folders}
    recorded, names = cassette.inputs or {}, set[str]()
    for copy, source in copies.items():
        old = {(name, sha) for name, sha in recorded.items() if f"{name}/".startswith(f"{copy}/")}
        if source.is_dir():
            new = {(f"{copy}/{name}", sha) for name, sha in fingerprint_files(source).items()}
        else:
            new = {(copy, file_digest(source))}
        names |= {name for name, _ in old ^ new if ".git" not in name.split("/")}
    if names:
        yield changed("an input", sorted(names))


def _skill_files(plugin: Path) -> list[str]:
    def leaves_out(name: str) -> bool:
        last = Path(name).name
        is_hidden = last.startswith(".") and last not in _SKILLS_OWN_DOT_NAMES
        is_output = any(os.path.isfile(plugin / name / sign) for sign in _OWN_OUTPUT)
        return is_hidden or is_output or last in _NOT_THE_SKILL or last.endswith(_TEST_FILES)

    names = () if leaves_out("") else walk(plugin, leaves_out, follow_links=True)
    return [name for name in names if os.path.isfile(plugin / name)]


def _digest(file: Path) -> str:
    """A file's digest. Unlike today's, it converts line ends in a binary file too."""
    with suppress(OSError):
        return short_digest(file.read_bytes().replace(b"\r\n", b"\n"))
    return UNREADABLE
