"""Which provider's protocol a request speaks."""

from importlib import import_module

from askgate.harness.endpoints.conversation import Dialect

_MODULES = {
    "/messages": "anthropic",
    "/chat/completions": "openai_chat",
    "/responses": "openai_responses",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
}


def dialect_for(path: str) -> Dialect | None:
    """None for a path that asks no model for a reply."""
    for ending, module in _MODULES.items():
        if path.partition("?")[0].endswith(ending):
            dialect: Dialect = import_module(f"askgate.harness.endpoints.{module}")
            return dialect
    return None
