"""How a variant's skill differs from the one that it is compared with, as a diff of each file."""

from collections.abc import Iterator
from difflib import unified_diff

from askgate.harness.cases.scenario import Case
from askgate.harness.snapshots import Snapshot, stored_name
from askgate.harness.suites.digests import visible_files
from askgate.harness.suites.planning import Plan
from askgate.harness.suites.results import Edit
from askgate.support.redaction import for_sharing, is_secrets_file

_MOST_FILES = 50  # With a diff. The others are only named.
_MOST_CHARS = 100_000  # Of a file that is compared.
_MOST_LINES = 300  # Of a diff.


def edits_of(plan: Plan) -> list[Edit]:
    """Each changed file once, instructions first."""
    changes: dict[tuple[str, str], tuple[str, Snapshot, Snapshot]] = {}
    for variant, old, new in _versions(plan):
        for name, _ in _digests(old) ^ _digests(new):
            if not _differs_only_in_its_place(name, old, new):
                changes.setdefault((variant, stored_name(f"{new.root.name}/{name}")), (name, old, new))
    ordered = sorted(changes, key=lambda key: (not key[1].endswith(".md"), key[1].count("/"), key))
    return [Edit(*key, _diff(*changes[key]) if shown < _MOST_FILES else "") for shown, key in enumerate(ordered)]


def _versions(plan: Plan) -> Iterator[tuple[str, Snapshot, Snapshot]]:
    """A variant's name, with a plugin as its baseline has it and as it does."""
    pairs: dict[tuple[str, str, str], tuple[Case, Case]] = {}
    for row in plan.rows:
        cases = {label.name: case for label, case in row.to_run.items()}
        for label, new in row.to_run.items():
            if old := cases.get(label.against or ""):
                for before, after in zip(old.subjects, new.subjects, strict=False):  # Without a skill there is none.
                    pairs.setdefault((label.name, before, after), (old, new))
    for (variant, before, after), (old, new) in pairs.items():
        if before != after:
            yield variant, _files(old, before), _files(new, after)


def _files(case: Case, plugin: str) -> Snapshot:
    return visible_files(case.plugin_snapshots.get(plugin, plugin), case.scenario.spec.hidden)


def _differs_only_in_its_place(name: str, old: Snapshot, new: Snapshot) -> bool:
    """Whether a file names its own snapshot, as a virtual environment's do, and is otherwise the same."""
    return str(old.root) in (text := old.text(name)) and text.replace(str(old.root), str(new.root)) == new.text(name)


def _digests(files: Snapshot) -> set[tuple[str, str]]:
    return {(name, digest) for name in files.names if (digest := files.digest(name))}


def _is_private(files: Snapshot, name: str) -> bool:
    """Whether it is a file of secrets, or a link to what is not the skill's."""
    path = files.root / name
    return is_secrets_file(path) or not path.resolve().is_relative_to(files.root.resolve())


def _diff(name: str, old: Snapshot, new: Snapshot) -> str:
    texts = old.text(name), new.text(name)
    if max(map(len, texts)) > _MOST_CHARS or _is_private(old, name) or _is_private(new, name):
        return ""
    before, after = (for_sharing().redact(text).splitlines() for text in texts)  # Half a secret is not recognised.
    lines = list(unified_diff(before, after, n=2, lineterm=""))[2:]
    rest = len(lines) - _MOST_LINES
    return "\n".join(lines[:_MOST_LINES] + [f"… {rest} more lines"] * (rest > 0))
