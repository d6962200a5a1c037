import tracemalloc
from datetime import datetime
from types import SimpleNamespace

import msgspec

from askgate.harness.events import AgentSaid
from askgate.harness.runs import folder, passed_values
from askgate.harness.spec import RunSpec


def test_runs_that_start_at_once_and_draw_the_same_id_get_a_folder_each(tmp_path, monkeypatch):
    draws = iter([b"aa", b"aa", b"bb"])
    monkeypatch.setattr(folder, "datetime", SimpleNamespace(now=lambda zone: datetime(2026, 1, 1, tzinfo=zone)))
    monkeypatch.setattr(folder.os, "urandom", lambda size: next(draws))
    runs = [folder.RunFolder.create(tmp_path, "report") for _ in range(2)]
    assert sorted(tmp_path.iterdir()) == [run.path for run in runs]


def test_a_long_log_is_searched_for_secrets_to_its_end_and_never_held_whole(tmp_path, monkeypatch):
    run, token, declared = folder.RunFolder.create(tmp_path, "long"), "ghp_" + "a1B2" * 9, set()
    said = [*["la " * 1000] * 1000, f"Use {token} there."]
    run.log.write_bytes(b"".join(msgspec.json.encode(AgentSaid(text)) + b"\n" for text in said))
    monkeypatch.setattr(passed_values, "declare", declared.update)
    values = passed_values.PassedValues(run, RunSpec(name="long", prompt="Go."))
    tracemalloc.start()
    try:
        values.declare_those_shown()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert declared == {token}
    assert peak < run.log.stat().st_size / 2
