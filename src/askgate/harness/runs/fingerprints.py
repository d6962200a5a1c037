"""The digests of a workspace's files, without reading a file twice."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from askgate.harness.runs.folder import RunFolder
from askgate.harness.snapshots import file_digest, stored_name, walk
from askgate.support.files import write_atomic

# A file's inode, size and two times. While they stay the same, so does its content.
Stamp = tuple[int, int, int, int]
Digests = dict[str, tuple[Stamp, str]]  # By the path from the workspace.

_CACHE = "digests.msgpack"
_LEFT = "digests-left.msgpack"


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def fingerprint_files(root: Path) -> dict[str, str]:
    """The SHA-256 of each file, by its path from `root`. Links are not followed: they could lead anywhere."""
    return _without_stamps(scan(root, {}))


def record_inputs(folder: RunFolder, known: Digests, replaced: Sequence[str], originals: dict[str, str]) -> None:
    """Keeps the digests of the files that a run starts with. Those in `replaced` are stand-ins for `originals`."""
    digests = scan(folder.workspace, known)
    for name in replaced:
        digests.pop(name, None)
    (folder.agent_dir / _CACHE).write_bytes(msgspec.msgpack.encode(digests))
    folder.write(folder.inputs, _without_stamps(digests) | originals)


def add_inputs(folder: RunFolder, paths: Sequence[str]) -> None:
    """Counts as inputs what was put into the workspace after `record_inputs`, but not by the agent."""
    prefixes = tuple(f"{path}/" for path in paths)
    added = {path: digest for path, digest in files_left(folder).items() if f"{path}/".startswith(prefixes)}
    folder.write(folder.inputs, folder.read_inputs() | added)


def keep_files_left(folder: RunFolder) -> None:
    """Keeps the digests before a check changes the workspace, so that no such change is taken for the agent's."""
    write_atomic(folder.agent_dir / _LEFT, msgspec.msgpack.encode(digests_left(folder)))


def files_left(folder: RunFolder) -> dict[str, str]:
    return _without_stamps(digests_left(folder))


def digests_left(folder: RunFolder) -> Digests:
    """The digests of the files as the agent left them. Only those that were touched since the run began are read."""
    if (kept := _read(folder.agent_dir / _LEFT)) is not None:
        return kept
    return scan(folder.workspace, _read(folder.agent_dir / _CACHE) or {})


def _read(file: Path) -> Digests | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(file.read_bytes(), type=Digests)
    return None


def scan(root: Path, known: Digests) -> Digests:
    """The digests of the files below `root`. One is read only if `known` lacks it, or has another stamp for it."""
    digests = {}
    for name in walk(root, _is_gits_store):
        if not name.endswith("/"):
            file, key = os.path.join(root, name), stored_name(name)
            stamp, earlier = stamp_of(os.lstat(file)), known.get(key)
            digests[key] = earlier if earlier and earlier[0] == stamp else (stamp, _digest(file))
    return digests


def _is_gits_store(name: str) -> bool:
    return name.endswith("/objects/") and "/.git/" in f"/{name}"


def _digest(file: str) -> str:
    return hashlib.sha256(os.fsencode(os.readlink(file))).hexdigest() if os.path.islink(file) else file_digest(file)


def _without_stamps(digests: Digests) -> dict[str, str]:
    return {path: digests[path][1] for path in sorted(digests)}
