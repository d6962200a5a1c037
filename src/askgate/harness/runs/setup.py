"""The author's commands that prepare a workspace."""

import os
import time

from askgate.errors import UsageError
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.shell import run_to_end, shell_command
from askgate.harness.sandbox.variables import passed_variables, run_variables
from askgate.harness.spec import RunSpec
from askgate.llm.claude_binary import clean_environment

_DEFAULT_LIMIT_MS = 600_000
_SHOWN_CHARS = 4000
# With HOME, installers find their caches and settings. With the others, they reach the network.
_INHERITED = (
    *("HOME", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
)


def run_setup(spec: RunSpec, folder: RunFolder) -> None:
    if not spec.setup:
        return
    inherited = {name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
    own = run_variables(spec, folder.workspace, folder.agent_dir)
    environment = clean_environment(folder.agent_dir / "home") | inherited | own
    limit_ms = spec.timeout_ms or _DEFAULT_LIMIT_MS
    deadline = time.monotonic() + limit_ms / 1000
    for command in spec.setup:
        ended = run_to_end(shell_command(command), environment, folder.workspace, deadline - time.monotonic())
        if ended.exit_code == 0:
            continue
        if ended.exit_code is None:
            how, hint = f"had not ended after {limit_ms} ms", "Mend it, or raise --timeout (`timeout_ms`)."
        else:
            how = f"exited with code {ended.exit_code}"
            hint = f"Try it in {folder.workspace}. It gets your own variables only through `pass_env`."
        output = _without_passed_values(ended.output, spec).strip()[-_SHOWN_CHARS:]
        raise UsageError(f"the set-up command `{command}` {how}" + (output and f":\n{output}"), hint)


def _without_passed_values(text: str, spec: RunSpec) -> str:
    for name, value in sorted(passed_variables(spec).items(), key=lambda pair: -len(pair[1])):
        text = text.replace(value, f"${name}") if value else text
    return text
