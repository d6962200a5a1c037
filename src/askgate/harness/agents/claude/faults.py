"""The signs in Claude Code's output that its provider or its sandbox failed, which is never the skill's doing."""

import re
from collections.abc import Iterator

from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.claude import contents, messages
from askgate.harness.sandbox.confinement import NO_NESTING, how_to_mend
from askgate.llm.claude_binary import NO_LOGIN
from askgate.support.text import one_line

BAD_LOGIN = "authentication_failed"
_LASTING = {  # By the kind of an API error that the agent has given up on.
    "rate_limit": "a rate limit or a usage limit is reached; wait until it resets",
    "billing_error": "the account has no credit; add some, or use another login",
    "oauth_org_not_allowed": "the login's organisation may not use this; use another login",
    "model_not_found": "the provider does not know the model; check --model",
}
_PASSING = ("server_error", "overloaded")


def of_model(said: messages.MessageLine) -> Iterator[events.Notice]:
    """A failure of the main agent ends its turn. It goes on after a sub-agent's, but without that work."""
    kind, is_subagent = str(said.error), said.parent_tool_use_id is not None
    if kind == BAD_LOGIN:
        yield events.Notice(NO_LOGIN, is_warning=True, is_blocker=True)
    elif kind in _LASTING and not (is_subagent and kind == "model_not_found"):  # The skill names that one.
        yield events.Notice(_LASTING[kind], is_warning=True, is_blocker=True, is_fault=is_subagent)
    elif kind in _PASSING and is_subagent:
        text = f"a sub-agent's model failed: {one_line(contents.last_text(said.message), 300)}"
        yield events.Notice(text, is_warning=True, is_fault=True)


def retry(data: Json) -> events.Notice:
    kind, delay_ms = str(data.get("error")).replace("_", " "), data.get("retry_delay_ms")
    seconds = delay_ms / 1000 if isinstance(delay_ms, int | float) else 0.0
    return events.Notice(f"the model call failed ({kind}); the agent tries again", retry_in_s=seconds)


def of_sandbox(output: str) -> Iterator[events.Notice]:
    """`output` is that of a shell command that failed."""
    if found := re.match(r"(?:Exit code \d+\s+)?(apply-seccomp: .*)", output):
        text = f"the sandbox runs no command ({one_line(found[1], 200)}). {how_to_mend(NO_NESTING)}"
        yield events.Notice(text, is_warning=True, is_blocker=True, is_fault=True)
