import pytest

from askgate.errors import RunError
from askgate.support.posix import Lock


def test_a_free_lock_is_taken_however_short_the_wait_and_a_held_one_is_named(tmp_path):
    path = str(tmp_path / "lock")
    for _ in range(2):
        with Lock(path, seconds=0), pytest.raises(RunError, match="another process has held"), Lock(path, seconds=0):
            pass
