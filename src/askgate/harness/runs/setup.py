"""The author's commands that prepare a workspace."""

import atexit
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.shell import run_to_end, shell_command
from askgate.harness.sandbox.confinement import confined
from askgate.harness.sandbox.relocation import originals
from askgate.harness.sandbox.variables import git_folder, passed_variables, run_variables
from askgate.harness.sandbox.view import View, real
from askgate.harness.spec import RunSpec
from askgate.llm.claude_binary import clean_environment

_DEFAULT_LIMIT_MS = 600_000
_SHOWN_CHARS = 4000
# With HOME, installers find their caches and settings. With the others, they reach the network.
_INHERITED = (
    *("HOME", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
)
_CACHES = (
    *(".cache", "Library/Caches", ".npm", ".yarn/berry", ".bun/install/cache", ".local/share/pnpm/store"),
    *(".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle/caches", ".nuget/packages"),
)


def run_setup(spec: RunSpec, folder: RunFolder) -> None:
    if not spec.setup:
        return
    inherited = {name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
    own = run_variables(spec, folder.workspace, folder.agent_dir)
    limit_ms = spec.timeout_ms or _DEFAULT_LIMIT_MS
    deadline = time.monotonic() + limit_ms / 1000
    with tempfile.TemporaryDirectory(prefix="askgate-", ignore_cleanup_errors=True) as temporary:
        environment = clean_environment(folder.agent_dir / "home") | {"TMPDIR": temporary} | inherited | own
        for text in spec.setup:
            command = shell_command(f"set -e; {text}")
            if not spec.allow_unsandboxed:
                command = _confined(command, spec, folder, real(temporary))
            ended = run_to_end(command, environment, folder.workspace, deadline - time.monotonic())
            if ended.exit_code != 0:
                how = f"exited with code {ended.exit_code}"
                if ended.exit_code is None:
                    how = f"had not ended after {limit_ms} ms"
                output = _without_passed_values(ended.output, spec).strip()[-_SHOWN_CHARS:]
                message = f"the set-up command `{text}` {how}" + (output and f":\n{output}")
                raise UsageError(message, _next_step(ended.exit_code, output, folder))


def _confined(command: list[str], spec: RunSpec, folder: RunFolder, temporary: Path) -> list[str]:
    """The command with the network and the user's view of the disk, of which it can change only its own part."""
    # Services such as Docker have their sockets in /run, and a read-only disk does not stop a connection.
    view = View(hidden=frozenset(filter(Path.is_dir, [Path("/run")])))
    view = view.showing(Path(entry) for entry in os.get_exec_path() if entry.startswith("/run/"))
    own = (folder.workspace, git_folder(folder.agent_dir), temporary, *_package_caches())
    view = view.showing(own, writable=True)
    inputs = [real(path) for path in (*originals(spec, folder.workspace), *map(Path, spec.plugins))]
    in_caches = [path for path in inputs if view.writable.intersection(path.parents)]
    return confined(command, view, folder.workspace, read_only=in_caches, network=True)


def _package_caches() -> Iterator[Path]:
    """The caches of package managers. One that is missing is made, and removed at exit if it stayed empty."""
    for cache in (Path.home() / name for name in _CACHES):
        with suppress(OSError):
            cache.mkdir()
            atexit.register(_remove_if_empty, cache)
        if cache.is_dir():
            yield real(cache)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _next_step(exit_code: int | None, output: str, folder: RunFolder) -> str:
    if exit_code is None:
        return "Mend it, or raise --timeout (`timeout_ms`)."
    if "read-only file system" in output.lower() or "not permitted" in output:
        return "A set-up can write only to the workspace, $TMPDIR and package caches. --allow-unsandboxed lifts that."
    return f"Try it in {folder.workspace}. It gets your own variables only through `pass_env`."


def _without_passed_values(text: str, spec: RunSpec) -> str:
    for name, value in sorted(passed_variables(spec).items(), key=lambda pair: -len(pair[1])):
        text = text.replace(value, f"${name}") if value else text
    return text
