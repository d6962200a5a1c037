"""The person's terminal: text that stays text, and waiting that the caller can cut short."""

import asyncio
import io
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, suppress
from typing import TypeVar

from prompt_toolkit import Application, print_formatted_text
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import AnyContainer, HSplit, Layout
from prompt_toolkit.output import create_output
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.styles import Style

from askgate.errors import UnansweredError
from askgate.support.text import one_line, printable

T = TypeVar("T")

_CHECK_EVERY_S = 0.1
_QUIET_S = 0.1  # Longer than the gap between the repeats of a held key.
_WIDEST = 110
_STYLE = Style.from_dict({"title": "bold", "accent": "ansicyan bold", "aside": "dim", "problem": "ansired"})


class Screen:
    """The person's terminal. `check` is called often while they think, and what it raises ends the wait."""

    def __init__(self, check: Callable[[], object]) -> None:
        self._check = check
        self._input = create_input(sys.stdin)
        self._output = create_output(sys.stderr)
        if isinstance(self._output, Vt100_Output):
            self._output.enable_cpr = False  # Its late reply would land in the person's shell.

    def wrap(self, text: str, margin: int = 0) -> list[str]:
        width = max(min(self._output.get_size().columns, _WIDEST) - margin - 1, 10)
        lines = printable(text).split("\n")
        return [part for line in lines for part in textwrap.wrap(line, width, break_on_hyphens=False) or [""]]

    def say(self, text: str, style: str = "") -> None:
        self._print([(f"class:{style}", f"{line}\n") for line in self.wrap(text)])

    def quote(self, text: str, style: str = "") -> None:
        """Shows text behind a bar, so that the agent's words cannot pass for askgate's."""
        self._print(
            [part for line in self.wrap(text, 2) for part in (("class:accent", "│ "), (f"class:{style}", f"{line}\n"))]
        )

    def link(self, url: str) -> None:
        """Shows a link unbroken, so that it can be copied."""
        self._print([("underline", one_line(url, limit=sys.maxsize)), ("", "\n")])

    def drop_early_keys(self) -> None:
        """Forgets the keys that were pressed before the question was on the screen: they are no answer to it."""
        with self._input.raw_mode():
            keys = get_typeahead(self._input)
            while True:
                time.sleep(_QUIET_S)
                self._check()
                fresh = self._input.read_keys() + self._input.flush_keys()
                if any(press.key == Keys.ControlC for press in keys + fresh):
                    raise KeyboardInterrupt
                if not fresh:
                    return
                keys = []

    def interact(self, parts: Sequence[AnyContainer], keys: KeyBindings, result: Callable[[], T]) -> T:
        """Show `parts` until a key exits the application, then erase them."""

        @keys.add("c-c")
        def _(event: KeyPressEvent) -> None:
            event.app.exit(exception=KeyboardInterrupt)

        app: Application[None] = Application(
            Layout(HSplit(parts)),
            _STYLE,
            key_bindings=keys,
            erase_when_done=True,
            input=self._input,
            output=self._output,
        )

        def start_checking() -> None:
            app.create_background_task(self._keep_checking(app))

        try:
            app.run(start_checking, handle_sigint=False, set_exception_handler=False)
        except (EOFError, OSError):
            self._check()  # A hang-up explains it better.
            raise UnansweredError(
                "the terminal closed at a gate", "Use --decider-dir DIR to answer from elsewhere."
            ) from None
        return result()

    async def _keep_checking(self, app: Application[None]) -> None:
        while not app.is_done:
            try:
                self._check()
            except (Exception, KeyboardInterrupt) as reason:
                app.exit(exception=reason)
            else:
                await asyncio.sleep(_CHECK_EVERY_S)

    def _print(self, fragments: list[tuple[str, str]]) -> None:
        print_formatted_text(FormattedText(fragments), end="", style=_STYLE, output=self._output)


@contextmanager
def open_screen(check: Callable[[], object]) -> Iterator[Screen]:
    """The screen for one gate. Progress lines would tear the menu, so they wait until the block ends."""
    screen, held = Screen(check), io.StringIO()
    try:
        with redirect_stderr(held):
            yield screen
    finally:
        with suppress(OSError):
            sys.stderr.write(held.getvalue())
            sys.stderr.flush()
