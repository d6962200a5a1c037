"""The description of a run. Every command and the Python API build one."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Struct, structs

from askgate.errors import UsageError
from askgate.harness import options as forms
from askgate.harness.inputs import (
    COPIED_FOLDER,
    MOCK_FOLDER,
    PLACED_FILE,
    PROJECT,
    Folder,
    MockFolder,
    PlacedFile,
    Project,
)
from askgate.harness.options import Form, RunOption
from askgate.harness.rules import Rule
from askgate.harness.user import USER, User
from askgate.llm.model import check_url

CLAUDE = "claude"
PermissionMode = Literal["default", "acceptEdits", "plan", "bypassPermissions", "dontAsk"]
TurnEndsHeard = Literal["questions", "all"]
UNGATED_MODES = ("bypassPermissions", "dontAsk")

_PERMISSIONS = Form(Literal["policy", "ask"], lambda word, _: word == "ask", lambda ask, _: "ask" if ask else "policy")


class RunSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that describes a run. Paths are absolute, and are text so that it can be stored in the run's folder."""

    name: str
    prompt: str
    follow_ups: Annotated[
        list[str],
        RunOption("follow_ups", forms.TEXT, "Send this message too, once the agent is idle.", "--follow-up", "TEXT"),
    ] = []
    model: Annotated[str | None, RunOption("session.model", forms.TEXT, "The agent's model.")] = None
    effort: Annotated[
        str | None, RunOption("session.effort", forms.TEXT, "How hard the model thinks, such as low.", metavar="LEVEL")
    ] = None
    max_turns: Annotated[
        int | None, RunOption("session.agent_max_turns", forms.POSITIVE, "Most model turns.", metavar="N")
    ] = None
    permission_mode: Annotated[
        PermissionMode, RunOption("session.permission_mode", Form(PermissionMode), "The agent's own mode.")
    ] = "default"
    project: Annotated[
        Project | None, RunOption("session.project", PROJECT, "Start in a copy of this folder or repository.")
    ] = None
    project_settings: Annotated[
        bool, RunOption("session.project_settings", forms.SWITCH, "Load the project's hooks, `env` and .mcp.json.")
    ] = False
    setup: Annotated[
        list[str], RunOption("session.setup", forms.TEXT, "Run this in the workspace before the agent.", metavar="CMD")
    ] = []
    env: Annotated[
        dict[str, str],
        RunOption("session.env", Form(dict[str, str]), "A variable for the set-up and the tools.", metavar="K=V"),
    ] = {}
    pass_env: Annotated[
        list[str], RunOption("session.pass_env", forms.TEXT, "Pass on your own variable, never stored.", metavar="K")
    ] = []
    uploads: Annotated[
        list[str], RunOption("session.uploads", forms.ANY_PATH, "Copy a file to uploads/ in the workspace.", "--upload")
    ] = []
    folders: Annotated[
        list[Folder], RunOption("session.folders", COPIED_FOLDER, "Copy a folder into the workspace.", "--folder")
    ] = []
    plugins: Annotated[
        list[str],
        RunOption(
            "session.plugins.local_plugins",
            forms.FOLDER,
            "Load another plugin or skill folder too.",
            "--plugin",
            # Remote plugins are local folders too: cowork-harness only mounts them elsewhere.
            other_keys=("session.plugins.remote_plugins", "session.skills.local"),
        ),
    ] = []
    mcp_config: Annotated[
        str | None, RunOption("session.mcp.config", forms.FILE, "MCP servers for the run; yours are not loaded.")
    ] = None
    agent: Annotated[
        str, RunOption("agent", forms.TEXT, "claude, opencode, codex, gemini, qwen or kimi.", metavar="NAME")
    ] = CLAUDE
    agent_cmd: Annotated[
        str | None,
        RunOption("agent_cmd", forms.TEXT, "Any other agent that speaks the Agent Client Protocol.", metavar="CMD"),
    ] = None
    model_script: Annotated[
        str | None, RunOption("model_script", forms.FILE, "Replace the model with turns written in YAML. No key.")
    ] = None
    timeout_ms: Annotated[
        int | None, RunOption("timeout_ms", forms.POSITIVE, "Most milliseconds for a run.", "--timeout", "MS")
    ] = None
    max_budget_usd: Annotated[
        float | None, RunOption("max_budget_usd", forms.USD, "Most dollars for the agent.", metavar="USD")
    ] = None
    max_replies: Annotated[
        int | None,
        RunOption(
            "max_replies",
            forms.COUNT,
            "Most replies in prose: 5; 20 if every turn is heard; 50 with a user.",
            metavar="N",
        ),
    ] = None
    turn_ends: Annotated[
        TurnEndsHeard, RunOption("turn_ends", Form(TurnEndsHeard), "all: send every end of a turn to the channel.")
    ] = "questions"
    user: Annotated[User | None, RunOption("user", USER, "A simulated user, who answers what rules leave.")] = None
    exact_pins: Annotated[bool, RunOption("exact_pins", forms.SWITCH, "Let no pin answer a reworded question.")] = False
    no_reader: Annotated[
        bool, RunOption(None, forms.SWITCH, "Let no model read endings or match pins.", is_recorded=False)
    ] = False
    ask_permissions: Annotated[
        bool,
        RunOption(
            "permissions",
            _PERMISSIONS,
            "ask: allow nothing by policy, and send every request to whoever answers.",
            name="permissions",
        ),
    ] = False
    clarify: Annotated[
        bool, RunOption("clarify", forms.SWITCH, "Load the guide and the sensor's hooks into the workspace.")
    ] = False
    # In a scenario this is an assertion.
    allow_stall: Annotated[
        bool, RunOption(None, forms.SWITCH, "Pass although the agent waits on a prose question.")
    ] = False
    # No scenario may grant this to itself.
    allow_unsandboxed: Annotated[
        bool, RunOption(None, forms.SWITCH, "Let commands run with no sandbox, and confine no set-up.")
    ] = False
    # Neither a scenario nor a cassette holds these two: a stranger's file must not say where the judge's key goes.
    judge_model: Annotated[
        str | None,
        RunOption(None, forms.TEXT, "The model that judges, and plays mocks.", metavar="MODEL", is_recorded=False),
    ] = None
    judge_url: Annotated[
        str | None,
        RunOption(None, forms.TEXT, "An OpenAI-compatible endpoint for it.", metavar="URL", is_recorded=False),
    ] = None
    # Its flags, --answer and --answer-policy, have a syntax of their own.
    rules: Annotated[
        list[Rule], RunOption("answers", Form(Rule), "Rules that answer gates.", None, name="answers")
    ] = []
    # What eval suites need. These are scenario keys without flags.
    files: Annotated[
        list[PlacedFile], RunOption("session.files", PLACED_FILE, "Copy files to paths in the workspace.", None)
    ] = []
    add_dirs: Annotated[
        list[str], RunOption("session.add_dirs", forms.FOLDER, "Folders that the agent may read where they lie.", None)
    ] = []
    history_file: Annotated[
        str | None, RunOption("session.history_file", forms.FILE, "A Claude Code session to go on from.", None)
    ] = None
    append_system_prompt: Annotated[
        str | None, RunOption("session.append_system_prompt", forms.TEXT, "Text for the system prompt's end.", None)
    ] = None
    disallowed_tools: Annotated[
        list[str], RunOption("session.disallowed_tools", forms.TEXT, "Tools that the agent is not offered.", None)
    ] = []
    mocks: Annotated[
        list[MockFolder],
        RunOption("session.mcp.mocks", MOCK_FOLDER, "Mock MCP servers, in place of plugins' own.", None),
    ] = []
    plugin_servers: Annotated[
        bool, RunOption("session.mcp.plugin_servers", forms.SWITCH, "false: start no plugin's MCP server.", None)
    ] = True
    file_mentions: Annotated[
        bool, RunOption("session.file_mentions", forms.SWITCH, "false: `@path` in a message attaches no file.", None)
    ] = True
    project_guides: Annotated[
        bool, RunOption("session.project_guides", forms.SWITCH, "false: load no CLAUDE.md or project skill.", None)
    ] = True
    keep_trace: Annotated[
        bool, RunOption("session.keep_trace", forms.SWITCH, "Keep Claude Code's own output, for graders.", None)
    ] = False
    # From --decider-model and --decider-url. No scenario or cassette holds them.
    reader_model: str | None = None
    reader_url: str | None = None
    stop_at_question: bool = False  # A question that nobody is there to answer stalls the run, and is no error.
    # Files and folders that the agent must not read, such as what a run is graded by. No cassette holds this.
    # A workspace or plugin that lies inside a hidden folder stays readable.
    hidden: list[str] = []

    def __post_init__(self) -> None:
        check_url("--judge-url", self.judge_url)
        if self.agent_cmd and self.agent != CLAUDE:
            raise UsageError("`agent` and `agent_cmd` both name the agent", "Keep one of them.")

    @property
    def agent_name(self) -> str:
        return self.agent_cmd or self.agent

    @property
    def has_project(self) -> bool:
        """Whether the workspace starts as a project. A set-up can make one too."""
        return bool(self.project or self.setup)

    @property
    def may_use_reader(self) -> bool:
        """Whether a live run has a reader, which goes to no provider that the user has not chosen for the run."""
        uses_claude = self.agent_name == CLAUDE or bool(self.user and self.user.needs_a_model)
        return not self.no_reader and (uses_claude or self.reader_url is not None)

    @property
    def hears_every_turn(self) -> bool:
        return self.turn_ends == "all" or bool(self.user and self.user.needs_a_model)

    @property
    def reply_limit(self) -> int:
        if self.max_replies is not None:
            return self.max_replies
        return 50 if self.user else 20 if self.hears_every_turn else 5

    def overridden(self, given: Mapping[str, Any]) -> "RunSpec":
        """A copy with these fields changed. Lists and `env` are extended, and the given rules come first."""
        changes: dict[str, Any] = {"agent": CLAUDE, "agent_cmd": None} if {"agent", "agent_cmd"} & given.keys() else {}
        for name, value in given.items():
            own = getattr(self, name)
            if isinstance(own, list):
                changes[name] = value + own if name == "rules" else own + value
            else:
                changes[name] = value
        changes["env"] = self.env | given.get("env", {})
        changes["plugins"] = list(dict.fromkeys(changes.get("plugins", self.plugins)))
        return RunSpec(**structs.asdict(self) | changes)


def _declared_options() -> list[RunOption]:
    defaults, options = RunSpec(name="", prompt=""), []
    for field_name, annotation in RunSpec.__annotations__.items():
        for option in getattr(annotation, "__metadata__", ()):
            name = option.name or field_name
            flag = f"--{name.replace('_', '-')}" if option.flag == "" else option.flag
            options.append(
                option._replace(name=name, flag=flag, field=field_name, default=getattr(defaults, field_name))
            )
    return options


OPTIONS = _declared_options()
