"""The description of a simulated user: who they are, and what they know but have not said."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from askgate.harness.options import Form, Location, Text, absolute


class Fact(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    fact: Text
    when: Text | None = None  # A question that matches gets the fact without a model.
    optional: bool = False


class UserKeys(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A simulated user, who answers the questions and forms that rules leave."""

    persona: Text | None = None
    knows: dict[str, Text | Fact] = {}
    when_unknown: Literal["say_so", "fail", "improvise"] = "say_so"

    def __post_init__(self) -> None:
        if not self.persona and not self.knows:
            raise ValueError("a user needs a `persona`, or facts under `knows`")


class User(UserKeys, frozen=True):
    """The user of one run. These fields come from flags, and no scenario or cassette holds them."""

    file: str | None = None
    model: str | None = None
    url: str | None = None

    @property
    def facts(self) -> dict[str, Fact]:
        return {name: Fact(fact) if isinstance(fact, str) else fact for name, fact in self.knows.items()}

    @property
    def texts(self) -> dict[str, str]:
        return {name: fact.fact for name, fact in self.facts.items()}

    @property
    def is_required(self) -> dict[str, bool]:
        return {name: not fact.optional for name, fact in self.facts.items()}

    @property
    def needs_a_model(self) -> bool:
        every_fact_has_when = all(fact.when for fact in self.facts.values())
        return bool(self.persona) or not every_fact_has_when or self.when_unknown == "improvise"


def _read(written: UserKeys | str | Path, base: Path) -> User:
    if isinstance(written, UserKeys):
        return User(written.persona, written.knows, written.when_unknown)
    from askgate.support.yaml_nodes import read_yaml
    from askgate.support.yaml_types import convert

    root = read_yaml(file := absolute(written, base))
    if isinstance(root.value, dict) and list(root.value) == ["user"]:  # As it stands in a scenario.
        root = root.value["user"]
    keys = convert(root, UserKeys)
    return User(keys.persona, keys.knows, keys.when_unknown, file)


def _write(user: User, _base: Path) -> UserKeys:
    return UserKeys(user.persona, user.knows, user.when_unknown)


USER = Form(Location | UserKeys, _read, _write, "file", is_read_in=True)
