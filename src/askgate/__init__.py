"""Every question a coding agent asks gets a real answer from a named source, on the record.

The names in `__all__` are the whole public API. Hooks import this module on every turn, so they load on first
use; `__init__.pyi` shows them to type checkers.
"""

__version__ = "0.2.0"
__all__ = [
    "AskgateError",
    "Decider",
    "Evaluation",
    "RunResult",
    "UsageError",
    "evaluate",
    "replay",
    "run_scenario",
    "run_skill",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'askgate' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("askgate.errors" if name.endswith("Error") else "askgate.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
