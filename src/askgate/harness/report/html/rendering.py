"""The templates, set up so that nobody's text can become markup, and no secret is shown."""

import base64
import hashlib
import json
import re
import shlex
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from askgate import __version__
from askgate.gates.describe import describe_source
from askgate.harness.report.shortfalls import in_words
from askgate.support.redaction import for_sharing
from askgate.support.text import count, one_line, printable

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_CHARS = 20_000
_IMAGE = r"data:image/[\w+]+;base64,[\w+/=]*"
_redact: ContextVar[Callable[[str], str]] = ContextVar("redact")  # For the page that is being rendered.


def render(template: str, **values: object) -> str:
    _redact.set(cache(for_sharing().redact))
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(clip=_clip, counted=count, one_line=_one_line, shell=shlex.join, source=describe_source)
    environment.filters.update(in_words=in_words)
    environment.globals.update(asset=_asset, csp_hash=_csp_hash, version=__version__)
    return environment


def _visible(value: object) -> object:
    """Any value as a page shows it, redacted.

    Control characters are spelt out: they can reorder text, and they are not allowed in SVG.
    """
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    text = value if re.fullmatch(_IMAGE, value) else _redact.get()(value)
    if text.isprintable():
        return text
    return printable(text.replace("\r\n", "\n")).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def _one_line(text: str, limit: int = 120) -> str:
    return one_line(_redact.get()(text), limit)  # Half a secret might not be recognised.


def _clip(value: object) -> str:
    text = _redact.get()(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2))
    rest = len(text) - _MOST_CHARS
    return text if rest <= 0 else f"{text[:_MOST_CHARS]}\n… {count(rest, 'more character')} not shown"


def _asset(*names: str) -> Markup:
    return Markup("".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names))


def _csp_hash(source: str) -> Markup:
    return Markup(f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'")
