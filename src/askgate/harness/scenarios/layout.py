"""The keys of a scenario file. The loader, cassettes and the JSON Schema all read this one definition."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from askgate.harness.agents.factory import CLAUDE
from askgate.harness.rules import Rule
from askgate.harness.spec import MAX_REPLIES, PermissionMode

VERSION = 1

OnUnanswered = Literal["fail", "first", "llm", "prompt"]
Text = Annotated[str, Meta(min_length=1)]
Location = Annotated[str, Meta(min_length=1, description="A path, relative to this file.")]
Positive = Annotated[int, Meta(ge=1)]


class _Keys(Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class FolderKeys(_Keys):
    """A folder that is copied into the workspace under its own name."""

    source: Location = field(name="from")
    mode: Literal["r", "rw", "rwd"] = "rw"


class PluginKeys(_Keys):
    local_plugins: list[Location] = []
    remote_plugins: list[Location] = []  # Local folders too: cowork-harness only mounts them elsewhere.


class SkillKeys(_Keys):
    local: list[Location] = []


class McpKeys(_Keys):
    config: Location | None = None


class SessionKeys(_Keys):
    """What the agent starts with."""

    model: Text | None = None
    effort: Text | None = None
    agent_max_turns: Positive | None = None
    permission_mode: PermissionMode = "default"
    uploads: list[Location] = []
    folders: list[Location | FolderKeys] = []
    plugins: PluginKeys | None = None
    skills: SkillKeys | None = None
    mcp: McpKeys | None = None


class ScenarioKeys(_Keys, kw_only=True):
    """An askgate scenario: a prompt, the answers to its gates, and what must hold afterwards."""

    version: Positive = VERSION
    name: Text | None = None
    prompt: Text
    session: Location | SessionKeys | None = None
    agent: Text = CLAUDE
    agent_cmd: Text | None = None
    model_script: Location | None = None
    timeout_ms: Positive | None = None
    max_budget_usd: Annotated[float, Meta(gt=0)] | None = None
    max_replies: Annotated[int, Meta(ge=0)] = MAX_REPLIES
    permissions: Literal["policy", "ask"] = "policy"
    clarify: bool = False
    answers: list[Rule] = []
    on_unanswered: OnUnanswered | None = None
    intent: Text | None = None
    assertions: list[dict[str, Any]] = field(name="assert", default=[])

    def __post_init__(self) -> None:
        if self.agent_cmd and self.agent != CLAUDE:
            raise ValueError("`agent` and `agent_cmd` both name the agent; keep one of them")
