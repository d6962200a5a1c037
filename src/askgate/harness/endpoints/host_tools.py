"""`ask` and `shell` turns as calls to whichever tools the host offers."""

from collections.abc import Callable

from askgate.gates.question_tool import SUPPLIED_QUESTION_TOOL, async_answers
from askgate.gates.types import Json
from askgate.harness.endpoints.conversation import Conversation, Tool
from askgate.harness.endpoints.script import NoTurn, ScriptedOption, ScriptedQuestion

ASYNC_QUESTION_TOOL = "request_user_input_async"
AWAITED = "_awaited"  # Ends the id of such a call from an `ask` turn: the script goes on once it is answered.
_SHELL_TOOLS = ("Bash", "bash", "run_shell_command", "exec_command", "shell_command", "terminal")


def shell_call(command: str, conversation: Conversation) -> tuple[Tool, Json]:
    offered = conversation.tools
    tool = next((offered[name] for name in _SHELL_TOOLS if name in offered), None)
    if tool is None:
        raise NoTurn(f"`shell` needs a shell tool, and the agent offers only {', '.join(offered)}")
    arguments = {"cmd" if "cmd" in tool.schema.get("properties", ()) else "command": command}
    if "description" in tool.schema.get("required", ()):
        arguments["description"] = "Run a command"
    if any("`sandbox_mode` is `read-only`" in t and "require_escalated" in t for t in conversation.system):
        # Codex never asks by itself: it tells the model to, for any command that might write.
        arguments |= {"sandbox_permissions": "require_escalated", "justification": "Run a command"}
    return tool, arguments


def question_call(asks: list[ScriptedQuestion], offered: dict[str, Tool]) -> tuple[Tool, Json]:
    questions = [_question(ask, number, len(asks)) for number, ask in enumerate(asks, 1)]
    supplied = next((tool for name, tool in offered.items() if name.endswith(SUPPLIED_QUESTION_TOOL)), None)
    for name, shape in _QUESTION_TOOLS.items():
        if name in offered:
            try:
                return offered[name], shape(questions, offered[name])
            except NoTurn:
                if supplied is None:
                    raise
    if supplied:
        return supplied, {"questions": questions}
    if "Bash" in offered:  # Claude Code hides the tool in some modes, and says so itself when it is called.
        return Tool("AskUserQuestion", {}), {"questions": questions}
    raise NoTurn(f"`ask` needs a question tool, and the agent offers only {', '.join(offered)}")


def awaits_an_answer(conversation: Conversation) -> bool:
    last = conversation.exchanges[-1]
    return sum(call.id.endswith(AWAITED) for call in last.calls) > sum(bool(async_answers(t)) for t in last.heard)


def _question(ask: ScriptedQuestion, number: int, total: int) -> Json:
    return {
        "question": ask.question,
        "header": ask.header or ("Question" if total == 1 else f"Question {number}"),
        "options": [_option(choice) for choice in ask.choices],
        "multiSelect": ask.multi_select,
    }


def _option(choice: ScriptedOption) -> Json:
    preview = {"preview": choice.preview} if choice.preview else {}
    return {"label": choice.label, "description": choice.description or choice.label} | preview


def _common(questions: list[Json], tool: Tool) -> Json:
    """The input in the shape that most hosts share. They differ in what they call a multi-select."""
    fields = tool.schema.get("properties", {}).get("questions", {}).get("items", {}).get("properties", {})
    key = next((name for name in ("multi_select", "multiple") if name in fields), "multiSelect")
    return {"questions": [{key if k == "multiSelect" else k: v for k, v in q.items()} for q in questions]}


def _codex(questions: list[Json], tool: Tool) -> Json:
    if any(question["multiSelect"] or not question["options"] for question in questions):
        raise NoTurn(f"the agent's {tool.name} tool asks only for one of several options")
    kept = ("question", "header", "options")
    return {"questions": [{"id": f"q{n}"} | {k: q[k] for k in kept} for n, q in enumerate(questions, 1)]}


def _codex_async(questions: list[Json], tool: Tool) -> Json:
    if any(question["multiSelect"] for question in questions):
        raise NoTurn(f"the agent's {tool.name} tool has no multi-select")
    labels = {question["question"]: [option["label"] for option in question["options"]] for question in questions}
    return {"questions": [{"title": text} | ({"options": some} if some else {}) for text, some in labels.items()]}


def _gemini(questions: list[Json], tool: Tool) -> Json:
    return {"questions": [question | {"type": "choice" if question["options"] else "text"} for question in questions]}


def _hermes(questions: list[Json], tool: Tool) -> Json:
    if len(questions) > 1:
        raise NoTurn(f"the agent's {tool.name} tool takes one question at a time")
    labels = [option["label"] for option in questions[0]["options"]]
    return {"question": questions[0]["question"]} | ({"choices": labels} if labels else {})


_QUESTION_TOOLS: dict[str, Callable[[list[Json], Tool], Json]] = {
    "AskUserQuestion": _common,
    "ask_user_question": _common,
    "question": _common,
    "request_user_input": _codex,
    ASYNC_QUESTION_TOOL: _codex_async,
    "ask_user": _gemini,
    "clarify": _hermes,
}
