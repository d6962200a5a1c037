"""An agent that is known only by its command."""

from pathlib import Path

from askgate.harness.agents.acp.presets.preset import DUMMY_KEY, SILENT_TURN, Environment, Preset


def _offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    """The variables that each provider's own client library reads."""
    return {
        "ANTHROPIC_BASE_URL": model_url,
        "GOOGLE_GEMINI_BASE_URL": model_url,
        "OPENAI_BASE_URL": f"{model_url}/v1",
        "OPENAI_MODEL": model,
    } | dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY"), DUMMY_KEY)


PRESET = Preset(
    name="the agent",
    command=(),
    install_hint="Check --agent-cmd.",
    login_hint="Start it by hand once, and log in.",
    offline=_offline,
    question_tool="session",
    explain_silence=lambda environment, session: SILENT_TURN,
)
