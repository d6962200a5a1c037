"""How many made-up secrets the redactor finds, and how much ordinary code it changes by mistake.

`python -m benchmarks.redaction [FOLDER...]` prints each form that is missed, and each line that is changed in the
source files below each FOLDER. Folders of tests are counted apart, since they are full of made-up secrets.
"""

import base64
import random
import re
import string
import sys
from collections import Counter
from pathlib import Path

import yaml

from askgate.support.redaction import Redactor

FORMS = Path(__file__).with_name("data") / "secret_forms.yaml"
_DRAWS = 10
_MOST_FILES = 1500
_SUFFIXES = (
    ".py",
    ".js",
    ".mjs",
    ".ts",
    ".go",
    ".rs",
    ".rb",
    ".java",
    ".php",
    ".c",
    ".h",
    ".sh",
    ".md",
    ".yml",
    ".json",
)
_WORDS = ("maple", "tiger", "harbor", "velvet", "copper", "lantern", "meadow", "falcon")


def made_up(kind: str, draw: random.Random) -> str:
    """A `password` as people choose or generate one, or so many characters of an alphabet, such as `hex32`."""
    if kind == "password":
        first, second = draw.sample(_WORDS, 2)
        number, letters = draw.randrange(10, 9999), made_up("alnum14", draw)
        return draw.choice([f"{first}{number}", f"{first.title()}-{second}-{number}!", letters, f"{letters}#_{number}"])
    alphabet, length = re.findall(r"([a-z]+)(\d+)", kind)[0]
    if alphabet == "base":
        return base64.b64encode(draw.randbytes(int(length))).decode()
    letters = {"hex": "0123456789abcdef", "alnum": string.ascii_letters + string.digits}[alphabet]
    return "".join(draw.choices(letters, k=int(length)))


def leaks(form: str) -> int:
    """In how many draws six characters in a row of the secret are left. `«KIND»` stands for it in the form."""
    draw, leaked = random.Random(form), 0
    before, kind, after = re.split("[«»]", form)
    for _ in range(_DRAWS):
        secret = made_up(kind, draw)
        left = Redactor().redact(before + secret + after)
        leaked += any(secret[start : start + 6] in left for start in range(len(secret) - 5))
    return leaked


def print_recall() -> None:
    for name, forms in yaml.safe_load(FORMS.read_text()).items():
        missed = {form: count for form in forms if (count := leaks(form))}
        for form, count in missed.items():
            print(f"  missed {count} of {_DRAWS}: {form!r}")
        total = len(forms) * _DRAWS
        print(f"{name}: {total - sum(missed.values())} of {total} secrets found, in {len(forms)} forms")


def print_mistakes(folder: Path) -> None:
    files = sorted(path for path in folder.rglob("*") if path.suffix in _SUFFIXES and path.is_file())
    files = [path for path in files if path.stat().st_size < 100_000]
    tallies: dict[str, Counter[str]] = {"source": Counter(), "tests": Counter()}
    for path in random.Random(0).sample(files, min(len(files), _MOST_FILES)):
        text = path.read_text(errors="replace")
        redacted = Redactor().redact(text)
        left = set(redacted.splitlines())
        changed = [line for line in text.splitlines() if line not in left]
        part = "tests" if re.search(r"test|spec\b|fixture", str(path.relative_to(folder))) else "source"
        tallies[part].update(files=1, changed_files=bool(changed), lines=text.count("\n"), changed_lines=len(changed))
        for line in changed[:2] if part == "source" else ():
            print(f"  {path.name}: {line.strip()[:150]}")
    for part, tally in tallies.items():
        print(f"{folder}, {part}: {dict(tally)}")


if __name__ == "__main__":
    print_recall()
    for argument in sys.argv[1:]:
        print_mistakes(Path(argument))
