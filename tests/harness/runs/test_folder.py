from datetime import datetime
from types import SimpleNamespace

from askgate.harness.runs import folder


def test_runs_that_start_at_once_and_draw_the_same_id_get_a_folder_each(tmp_path, monkeypatch):
    draws = iter([b"aa", b"aa", b"bb"])
    monkeypatch.setattr(folder, "datetime", SimpleNamespace(now=lambda zone: datetime(2026, 1, 1, tzinfo=zone)))
    monkeypatch.setattr(folder.os, "urandom", lambda size: next(draws))
    runs = [folder.RunFolder.create(tmp_path, "report") for _ in range(2)]
    assert sorted(tmp_path.iterdir()) == [run.path for run in runs]
