"""A menu and a line of text."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, Window
from prompt_toolkit.layout.processors import BeforeInput

from askgate.gates.types import Option
from askgate.harness.deciders.picker.screen import Screen
from askgate.support.json_text import parse_json
from askgate.support.text import printable


def choose(screen: Screen, options: Sequence[Option], start: int | None = 0) -> int:
    """The chosen position. With `start=None` a stray Enter chooses nothing."""
    return _Menu(screen, options, start, ticked=None).run()[0]


def choose_several(
    screen: Screen, options: Sequence[Option], ticked: Collection[int] = (), fewest: int = 1
) -> list[int]:
    return _Menu(screen, options, 0, set(ticked), fewest).run()


def type_text(
    screen: Screen, hint: str, start: str = "", problem_with: Callable[[str], str | None] = lambda text: None
) -> str:
    buffer, keys = Buffer(document=Document(start), multiline=False), KeyBindings()
    footer = _Footer(hint)

    @keys.add("enter")
    def _(event: KeyPressEvent) -> None:
        footer.problem = problem_with(buffer.text)
        if footer.problem is None:
            event.app.exit()

    @keys.add("escape", "enter")
    def _(event: KeyPressEvent) -> None:
        buffer.insert_text("\n")

    control = BufferControl(buffer, input_processors=[BeforeInput("› ", "class:accent")])
    line = Window(control, wrap_lines=True, dont_extend_height=True)
    return screen.interact([line, footer.window], keys, lambda: buffer.text)


class _Footer:
    def __init__(self, hint: str) -> None:
        self.problem: str | None = None
        self._hint = hint
        self.window = Window(FormattedTextControl(self._text), wrap_lines=True, dont_extend_height=True)

    def _text(self) -> StyleAndTextTuples:
        problem = f"{printable(self.problem)}\n" if self.problem else ""
        return [("class:problem", problem), ("class:aside", self._hint)]


class _Menu:
    """A list of options with a cursor. `ticked` is None where only one can be chosen."""

    def __init__(
        self, screen: Screen, options: Sequence[Option], cursor: int | None, ticked: set[int] | None, fewest: int = 1
    ) -> None:
        self._screen, self._options, self._cursor, self._ticked, self._fewest = screen, options, cursor, ticked, fewest
        how = "↑↓ or a number moves · Enter chooses" if ticked is None else "↑↓ moves · Space ticks · Enter confirms"
        self._footer = _Footer(f"{how} · Ctrl-C quits")

    def run(self) -> list[int]:
        keys = KeyBindings()
        for key, step in {"up": -1, "c-p": -1, "s-tab": -1, "down": 1, "c-n": 1, "tab": 1}.items():
            keys.add(key)(self._mover(step))
        for number in range(1, min(len(self._options), 9) + 1):
            keys.add(str(number))(self._jump)
        keys.add(" ")(self._tick)
        keys.add("enter")(self._confirm)
        control = FormattedTextControl(lambda: list(self._rows()), focusable=True, show_cursor=False)
        rows = Window(control, wrap_lines=True, dont_extend_height=True)
        return self._screen.interact([rows, self._footer.window], keys, self._chosen)

    def _chosen(self) -> list[int]:
        if self._ticked is not None:
            return sorted(self._ticked)
        return [] if self._cursor is None else [self._cursor]

    def _mover(self, step: int) -> Callable[[KeyPressEvent], None]:
        def move(_event: KeyPressEvent) -> None:
            target = min(step, 0) if self._cursor is None else self._cursor + step
            self._cursor, self._footer.problem = target % len(self._options), None

        return move

    def _jump(self, event: KeyPressEvent) -> None:
        self._cursor = int(event.data) - 1
        self._tick(event)

    def _tick(self, _event: KeyPressEvent) -> None:
        self._footer.problem = None
        if self._ticked is not None and self._cursor is not None:
            self._ticked ^= {self._cursor}

    def _confirm(self, event: KeyPressEvent) -> None:
        if len(self._chosen()) >= self._fewest:
            event.app.exit()
        else:
            self._footer.problem = "Nothing is chosen yet."

    def _rows(self) -> Iterator[tuple[str, str]]:
        for position, option in enumerate(self._options):
            here = position == self._cursor
            box = "" if self._ticked is None else "[x] " if position in self._ticked else "[ ] "
            lead = f"{'›' if here else ' '} {position + 1}. {box}"
            new_line = "\n" + " " * len(lead)
            yield "", "\n" if position else ""
            if here:
                yield "[SetCursorPosition]", ""  # Keeps the row in view in a long menu.
            yield "class:accent" if here else "", lead + new_line.join(self._screen.wrap(option.label, len(lead)))
            if option.description and option.description != option.label:
                yield "class:aside", new_line + new_line.join(self._screen.wrap(option.description, len(lead)))
            for line in self._screen.wrap(option.preview, len(lead) + 2) if option.preview else ():
                yield "class:aside", f"{new_line}│ {line}"


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def json_or_text(text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError:
        return text
