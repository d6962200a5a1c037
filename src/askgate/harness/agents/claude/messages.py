"""The lines that Claude Code writes, as far as askgate reads them. Other fields are ignored."""

from typing import Any

from msgspec import Struct, field

from askgate.gates.types import Json
from askgate.harness.events import Usage


class Block(Struct):
    type: str
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class Message(Struct):
    id: str = ""
    content: str | list[Block] = []
    usage: Json | None = None
    model: str | None = None


class MessageLine(Struct):
    """An `assistant` or a `user` line."""

    message: Message
    parent_tool_use_id: str | None = None
    user_message_uuids: list[str] = []  # The user messages that the model has just read.
    uuid: str = ""
    narration_block_indexes: list[int] = []  # The thinking blocks that are notes to the user.
    supersedes: list[str] = []  # Earlier lines that no longer count.
    refused_message_id: str | None = None
    tool_use_result: Any = None
    error: Any = None
    local_command_outcome: Json | None = None  # On the reply to a `/command` that the model never saw.


class Server(Struct):
    name: str
    status: str


class PluginError(Struct):
    plugin: str = ""
    message: str = ""


class SettingsError(Struct):
    file: str = ""
    path: str = ""
    message: str = ""


class Plugin(Struct):
    name: str = ""


class Command(Struct):
    name: str
    aliases: list[str] = []
    builtin: bool = False

    def answers_to(self, name: str) -> bool:
        return name == self.name or name in self.aliases


class Init(Struct):
    claude_code_version: str = ""
    model: str = ""
    session_id: str = ""
    tools: list[str] | None = None
    skills: list[str] | None = None
    slash_commands: list[str] = []
    mcp_servers: list[Server] = []
    permission_mode: str = field(name="permissionMode", default="")
    plugins: list[Plugin] = []
    plugin_errors: list[PluginError] = []


class WorkflowStep(Struct, rename="camel"):
    type: str = ""
    index: int = 0
    label: str = ""
    agent_type: str | None = None
    state: str = ""
    result: str = field(name="resultPreview", default="")


class BackgroundTask(Struct):
    task_id: str
    tool_use_id: str | None = None
    subagent_type: str | None = None
    description: str = ""
    status: str = ""
    summary: str = ""
    ambient: bool = False  # The agent's own housekeeping.
    workflow_progress: list[WorkflowStep] = []


class BackgroundTasks(Struct):
    tasks: list[BackgroundTask]


class HookResponse(Struct):
    hook_name: str = ""
    stdout: str = ""
    stderr: str = ""
    output: str = ""
    exit_code: int | None = None
    outcome: str = ""


class ModelSwitch(Struct):
    original_model: str = ""
    fallback_model: str = ""
    api_refusal_category: str | None = None
    retracted_message_uuids: list[str] = []


class ModelUsage(Struct, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0


class Denial(Struct):
    tool_use_id: str = ""


class Result(Struct):
    subtype: str = ""
    is_error: bool = False
    result: str | None = None
    errors: list[str] = []
    terminal_reason: str | None = None
    user_message_uuids: list[str] = []
    permission_denials: list[Denial] = []
    num_turns: int | None = None
    total_cost_usd: float | None = None
    usage: Usage | None = None
    model_usage: dict[str, ModelUsage] = field(name="modelUsage", default={})


class SessionTotals(Struct):
    total_cost_usd: float
    model_usage: dict[str, ModelUsage]


class UsageReport(Struct):
    session: SessionTotals
    rate_limits_available: bool = False  # Then the agent asks its provider for each report.


class RequestBody(Struct):
    subtype: str
    tool_name: str = ""
    tool_use_id: str | None = None
    input: Json = {}
    decision_reason: str | None = None
    decision_reason_type: str | None = None
    matched_ask_rule: Json | None = None
    mcp_server_name: str = ""
    message: Any = ""  # Text in a form; an object in requests that are no gates.
    url: str | None = None
    requested_schema: Json | None = None
    callback_id: str = ""
    dialog_kind: str = ""
    payload: Json = {}


class ControlRequest(Struct):
    request_id: str
    request: RequestBody
