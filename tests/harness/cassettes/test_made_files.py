from hashlib import sha256

import pytest

from askgate.harness.cassettes.comparison import lost_files, other_deletions, pair_files
from askgate.harness.checks.evidence import Artifact, Evidence


def made(path):
    return [Artifact(path, 1, "digest", "x")]


@pytest.mark.parametrize(
    ("recorded", "now", "is_lost"),
    [
        ("2026-01-31-design.md", "2027-2-1-design.md", False),
        ("0a1b2c3d-aaaa-4bcd-8abc-0123456789ab.json", "ffffffff-1111-4222-b333-abcdefabcdef.json", False),
        ("build-3fa9c1.log", "build-77b0e2.log", False),
        ("2026-01-31-e3252b2f.md", "2026-02-01-37c75e56.md", False),
        ("2026-01-31T10:00:00Z.log", "2026-02-01T09:30:05Z.log", False),
        ("report-q3.md", "report-q4.md", True),
        ("talk.mp3", "talk.mp4", True),
        ("chapter1.md", "notes2.md", True),
    ],
)
def test_only_dates_and_ids_may_differ_in_a_name(recorded, now, is_lost):
    assert bool(list(lost_files(pair_files(made(recorded), made(now)), {now: "digest"}))) == is_lost


def test_an_empty_input_that_is_no_longer_filled_is_lost():
    lost = lost_files(pair_files(made("cart.py"), []), {"cart.py": sha256().hexdigest()})
    assert list(lost) == ["a recorded file is now empty: cart.py"]


def test_other_deletions_are_named():
    recorded, now = (Evidence(events=[], inputs=dict.fromkeys("abc", ""), files={left: ""}) for left in "ab")
    assert list(other_deletions(recorded, now)) == ["a file is now deleted: a", "a file is no longer deleted: b"]
