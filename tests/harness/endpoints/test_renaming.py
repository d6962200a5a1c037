import pytest

from askgate.harness.endpoints.replaying import Renaming

STARTED = "Command running in background with ID: {0}. Output is being written to: /tmp/a/tasks/{0}.output."


@pytest.mark.parametrize(("was", "now"), [("b00000001", "bdwwfscak"), ("bdwwfscak", "bmuz91bdr")])
def test_a_background_commands_id_is_followed_even_if_it_looks_like_a_word(was, now):
    renaming = Renaming()
    renaming.learn(STARTED.format(was), STARTED.format(now))
    assert renaming.apply([was, f"/tmp/a/tasks/{was}.output"]) == [now, f"/tmp/a/tasks/{now}.output"]
