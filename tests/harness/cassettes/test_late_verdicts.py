import json

import pytest

from tests.kit.model import scripted_model
from tests.kit.runs import DONE, login

pytestmark = pytest.mark.agent

JUDGED = {"assert": [{"semantic_matches": {"rubric": "Says that it is done"}}]}
NO_LOGIN = {"error": 403}


def verdict(met):
    return json.dumps({"verdicts": [{"met": met, "reason": "as it says"}]})


def judge_saying(reply, folder):
    return scripted_model({"side_calls": {"against a rubric": reply}}, folder)


def test_a_recording_whose_judge_failed_is_kept_and_judged_later(record, replay, tmp_path):
    with judge_saying(NO_LOGIN, tmp_path) as judge:
        cassette = record([DONE], env=login(judge), code=1, **JUDGED)
        assert "the judge gave no verdict" in replay(cassette, "--judge", env=login(judge), code=1).stderr
    assert replay(cassette, code=1).result["assertions"][0]["outcome"] == "not checked"
    with judge_saying(verdict(True), tmp_path) as judge:
        for _ in range(2):
            replay(cassette, "--judge", env=login(judge))
    assert len(judge.requests) == 1
    assert replay(cassette, "--strict").json["ok"]
    assert replay(cassette, "--rerun").json["ok"]


@pytest.mark.parametrize(("reply", "kept"), [(NO_LOGIN, ["report.unjudged.cassette.json"]), (verdict(False), [])])
def test_the_older_cassette_stays(record, tmp_path, reply, kept):
    old = record([DONE]).read_text()
    with judge_saying(reply, tmp_path) as judge:
        cassette = record([DONE], env=login(judge), code=1, **JUDGED)
    assert cassette.read_text() == old
    assert [path.name for path in cassette.parent.iterdir() if path != cassette] == kept
