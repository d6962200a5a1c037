"""A model's response as a cassette keeps it."""

from msgspec import Struct

from askgate.gates.types import Json


class TokenCount(Struct, frozen=True):
    """The provider's answer to `count_tokens`, by which the agent decides whether a file is too large to read."""

    request_bytes: int
    tokens: int | None  # None where the provider gave no count.


class RecordedTurn(Struct, kw_only=True, omit_defaults=True):
    """One turn of the model. It is found by its place, since sub-agents and side calls interleave differently."""

    after: str = ""  # The conversation's last tool call so far.
    opening: str = ""  # Its first user message, where it has made no call yet.
    steps: int = 0  # The model's turns since that call or opening.
    side: bool = False  # A call without tools, such as the summary of a fetched page.
    waits_for: int = 0  # How many turns were requested before this one arrived; 0 if they came in order.
    model: str = ""
    content: list[Json]
    stop_reason: str
    usage: dict[str, int] = {}
    stop_details: Json | None = None  # Of a refusal. The agent goes by its category.
    token_counts: list[TokenCount] = []  # The whole run's, kept with its first turn.
