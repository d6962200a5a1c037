"""Expected failures, split by whose fault they are."""


class AskgateError(Exception):
    """A failure that is explained to the user: `message` says what and where, `hint` what to do next."""

    category = "runtime"

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class UsageError(AskgateError):
    """The command line, or a file that the user wrote, is wrong."""

    category = "usage"


class UnansweredError(AskgateError):
    """A gate got no valid answer."""

    category = "unanswered"


class RunError(AskgateError):
    """The agent, a helper, a model or the machine failed."""


class ModelError(RunError):
    """A model in one of askgate's own roles, such as the judge, failed. That says nothing about the skill."""


class ModelUnavailable(ModelError):
    """Every other call to that model would fail alike, as with a usage limit, no credit or an unknown name."""


def empty_path(name: str) -> UsageError:
    """Python would take it for the current folder."""
    return UsageError(f"the path for {name} is empty", "Check that its shell variable is set, or write `.`.")
