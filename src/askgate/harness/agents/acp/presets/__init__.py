"""The agents that askgate knows how to start, one module each."""

from askgate.harness.agents.acp.presets import codex, gemini, kimi, opencode, qwen
from askgate.harness.agents.acp.presets.preset import Preset

PRESETS: dict[str, Preset] = {
    preset.name: preset for preset in (opencode.PRESET, codex.PRESET, gemini.PRESET, qwen.PRESET, kimi.PRESET)
}
