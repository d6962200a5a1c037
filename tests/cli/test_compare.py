import pytest

from tests.kit.evals import outcome_of, save, with_load_error

JSON = ("--output-format", "json")


@pytest.fixture
def saved(askgate):
    return lambda name, cases, **more: save(askgate.cwd / name, outcome_of(cases), **more).name


def test_shards_add_up_to_the_whole(askgate, saved):
    a, b = {"a": ([1] * 3, [0] * 3)}, {"b": ([1] * 3, [0] * 3)}
    shards = [saved("1.json", a, shard="1/3"), saved("2.json", b, shard="2/3")]
    assert "only 2 of 3 shards" in askgate("compare", *shards, code=2).stderr
    shards.append(saved("3.json", {}, shard="3/3", against="git:main"))
    joined = askgate("compare", *shards, "./1.json", *JSON)
    assert "note:" not in joined.stderr
    assert joined.json["summary"] == askgate("compare", saved("all.json", a | b), *JSON).json["summary"]
    assert (joined.json["summary"]["comparison"]["verdict"], len(joined.json["results"])) == ("better", 12)


def test_only_the_baseline_may_lack_a_shard(askgate, saved):
    old, new = (saved(name, {"a": ([1], [])}, shard="1/2") for name in ("old.json", "new.json"))
    whole = saved("whole.json", {"a": ([1], []), "b": ([1], [])})
    assert "the baseline has only 1 of 2 shards" in askgate("compare", old, new).stderr
    assert "1 more could not be compared" in askgate("compare", old, whole).stderr
    assert "the candidate has only 1 of 2 shards" in askgate("compare", whole, new, code=2).stderr


def test_a_repeated_shard_starts_the_later_eval_even_if_its_cases_are_new(askgate, saved):
    parts = [("a", "1/2"), ("b", "2/2"), ("added", "1/2"), ("a", "2/2")]
    files = [saved(f"{n}.json", {case: ([int(case != "added")], [])}, shard=i) for n, (case, i) in enumerate(parts)]
    assert "the candidate is 2.json, 3.json" in askgate("compare", *files, code=1).stderr


def test_the_first_of_two_results_is_the_baseline(askgate, saved):
    old = [saved("old-1.json", {"a": ([1] * 5, [])}), saved("old-2.json", {"gone": ([1], [])})]
    new = saved("new.json", {"a": ([0] * 5, [0] * 5), "added": ([1], [0])})
    finished = askgate("compare", *old, new, "--fail-if", "worse", *JSON, code=1)
    assert finished.json["summary"]["comparison"].items() >= {"verdict": "worse", "cases": 1}.items()
    assert "left out 1 case of the earlier result: gone" in finished.stderr
    assert "Better: +100 points against new.json" in askgate("compare", new, *old, "--fail-if", "worse").stderr


def test_its_own_envelope_can_be_read_again(askgate, saved):
    first = askgate("compare", saved("a.json", {"a": ([1, None], [0])}), *JSON, code=2)
    (askgate.cwd / "b.json").write_text(first.stdout, encoding="utf-16")
    assert askgate("compare", "b.json", *JSON, code=2).json == first.json


def test_a_case_that_did_not_load_in_a_shard_still_fails(askgate):
    save(askgate.cwd / "a.json", with_load_error(outcome_of({"a": ([1], [0])})))
    assert "unknown key 'turns'" in askgate("compare", "a.json", "--fail-if", "worse", code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.json", "--fail-if", "worse"], "needs a baseline"),
        (["a.json", "paired.json"], "their baselines differ"),
        (["a.json", "b.json", "c.json"], "a third result"),
        (["a.json", "empty.json"], "holds no trial"),
        (["half.json", "third.json"], "not shards of one eval: 1/2, 2/3"),
        (["latin.json"], "latin.json"),
        (["odd.json"], "not from 0 to 1"),
        (["SKILL.md"], "not the result of an eval"),
        (["a.json", "--markdown", "SKILL.md"], "would overwrite"),
    ],
)
def test_what_is_refused(askgate, saved, arguments, message):
    for name in "abc":
        saved(f"{name}.json", {"a": ([1], [])})
    saved("paired.json", {"b": ([1], [1])})
    saved("empty.json", {})
    (askgate.cwd / "latin.json").write_bytes('{"results": [], "against": "é"}'.encode("latin-1"))
    saved("half.json", {"a": ([1], [])}, shard="1/2")
    saved("third.json", {"b": ([1], [])}, shard="2/3")
    saved("odd.json", {"a": ([7], [])})
    (askgate.cwd / "SKILL.md").write_text("Write a report.")
    assert message in askgate("compare", *arguments, code=2).stderr
