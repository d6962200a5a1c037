import sys

import pytest

from askgate.gates.types import PermissionGate
from askgate.harness.deciders.policy import PermissionPolicy
from askgate.harness.sandbox.view import View


@pytest.mark.parametrize("name", ["DONNÉES", "donne\N{COMBINING ACUTE ACCENT}es"])
@pytest.mark.parametrize(("platform", "allowed"), [("darwin", False), ("linux", True)])
def test_a_protected_folder_under_another_spelling(tmp_path, monkeypatch, name, platform, allowed):
    monkeypatch.setattr(sys, "platform", platform)
    protected = [tmp_path / "données"]
    view = View(withheld=frozenset(protected))
    policy = PermissionPolicy(tmp_path, [tmp_path], sandboxed=False, read_only=protected, view=view)
    gates = [PermissionGate("1", tool, {"file_path": f"{name}/a"}) for tool in ("Write", "Read")]
    assert list(map(policy.allows, gates)) == [allowed, allowed]
