"""The ways in which shells, URLs, JSON and markup write a text."""

import re

_NAMED_ESCAPES = {"\n": r"\\+n", "\t": r"\\+t", " ": r"\+"}
_ENTITIES = "quot|amp|apos|lt|gt"


def however_escaped(text: str) -> str:
    """A regular expression for the text, with any of its punctuation quoted or escaped, also more than once."""
    return "".join(letter if letter.isascii() and letter.isalnum() else _escaped(letter) for letter in text)


def _escaped(character: str) -> str:
    literal, data = re.escape(character), character.encode(errors="replace")
    if character in "-_./":
        return rf"(?:\\{{0,3}}{literal}|%{ord(character):X}|%{ord(character):x})"
    units = character.encode("utf-16-be", "replace").hex(" ", 2).split()
    codes = (
        "".join(f"%(?:25)?{byte:02x}" for byte in data),
        "".join(rf"\\+(?:x{byte:02x}|0?{byte:03o})" for byte in data),
        "".join(rf"\\+u{unit}" for unit in units),
        f"&#(?:0*{ord(character)}|x0*{ord(character):x});",
    )
    forms = [rf"\\{{0,7}}{literal}", f"(?i:{'|'.join(codes)})"]
    if character == "'":  # A shell's single quotes end before it, and start again. SQL and YAML double it.
        forms = [r"'\\+''", r"""'\\*"'\\*"'""", *forms, "''"]
    if character in "\"&'<>":
        forms.insert(0, f"&(?:{_ENTITIES});")
    if character in _NAMED_ESCAPES:
        forms.append(_NAMED_ESCAPES[character])
    return f"(?:{'|'.join(forms)})"


def encoded(text: str) -> set[str]:
    """The text in hex, and those characters of base64 that it alone decides, wherever in the data it starts."""
    from binascii import b2a_base64

    data = text.encode(errors="replace")
    forms = {data.hex(), data.hex().upper()}
    for lead in range(3):
        whole = b2a_base64(bytes(lead) + data, newline=False).decode()
        own = whole[-(-lead * 4 // 3) : (lead + len(data)) * 4 // 3]
        forms |= {own, own.replace("+", "-").replace("/", "_")}
    return forms
