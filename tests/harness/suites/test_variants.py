"""Evals of several agents or models."""

import random
from xml.etree import ElementTree

import pytest

import askgate as api
from askgate.harness.suites.planning import EvalOptions, plan_eval
from askgate.harness.suites.summary import summarize
from tests.kit.evals import save, variants_outcome
from tests.kit.hosts import DEFAULT_MODELS, hosts_path
from tests.kit.model import scripted_model, write_script
from tests.kit.reports import page_text
from tests.kit.runs import DONE, FORMAT, login
from tests.kit.scenarios import write_scenario
from tests.kit.suites import LOAD, SKILL, case_files, evaluate, write_shop

JSON = ("--output-format", "json")
THREE = {"a": {"opus": [1] * 5, "sonnet": [1, 1, 1, 1, 0], "haiku": [0] * 5}}
THREE["b"] = {"opus": [1] * 5, "sonnet": [1] * 5, "haiku": [0, 0, 0, 0, 1]}


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--model opus", "candidate"),
        ("--model opus --model opus --agent claude --against without", "candidate,baseline"),
        ("--agent codex:gpt-5", "candidate"),
        ("--model opus --model haiku", "opus,haiku"),
        ("--agent claude --agent codex --model m", "claude,codex"),
        ("--agent claude --agent qwen --model a --model b", "claude:a,claude:b,qwen:a,qwen:b"),
        ("--agent claude --agent codex:q:7b --model a --model b", "claude:a,claude:b,codex:q:7b"),
        ("--model a --model b --against without", "a,a baseline,b,b baseline"),
    ],
)
@pytest.mark.hosts
def test_each_combination_is_a_variant(askgate, monkeypatch, flags, names):
    monkeypatch.setenv("PATH", hosts_path("codex"))
    write_shop(askgate.cwd, case_files("one"))
    done = evaluate(askgate, "shop", *flags.split(), "--runs", 2, "--dry-run")
    assert [variant["name"] for variant in done.json["summary"]["variants"]] == names.split(",")
    assert f"1 case, {2 * len(names.split(','))} runs" in done.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--agent codex:", "is not AGENT:MODEL"),
        ("--agent codex:a --model b", "--model would have no effect"),
        ("--agent codex --agent-cmd mine", "does not go with --agent-cmd"),
        ("--model a --model b --against two.json", "has the variants opus, sonnet, haiku, and none is 'a'"),
        ("--against two.json", "does not name one"),
    ],
)
def test_refusals(askgate, flags, words):
    write_shop(askgate.cwd, case_files("one"))
    save(askgate.cwd / "two.json", variants_outcome(THREE))
    assert words in evaluate(askgate, "shop", *flags.split(), code=2).json["error"]["message"]


@pytest.mark.agent
def test_each_model_runs_every_case_and_is_compared_with_the_first(askgate):
    write_shop(askgate.cwd, case_files("one"))
    flags = ("shop", "--runs", 1, "--model", "claude-new", "--model", "claude-old")
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        first = evaluate(askgate, *flags, "--record", "tapes", env=login(model))
        assert [request["model"] for request in model.requests] == ["claude-new", "claude-old"]
        evaluate(askgate, *flags, "--model", "claude-small", "--record", "tapes", "--resume", env=login(model))
        assert [request["model"] for request in model.requests[2:]] == ["claude-small"]
    summary = first.json["summary"]
    assert [result["variant"] for result in first.json["results"]] == ["claude-new", "claude-old"]
    assert [(variant["name"], variant["against"], variant["score"]) for variant in summary["variants"]] == [
        ("claude-new", None, 1),
        ("claude-old", "claude-new", 1),
    ]
    assert (summary["candidate"], summary["baseline"], summary["comparison"]) == (None, None, None)
    assert len(list(askgate.cwd.glob("tapes/one.claude-*-1.cassette.json"))) == 3
    (askgate.cwd / "first.json").write_text(first.stdout)
    assert askgate("compare", "first.json", *JSON).json["summary"] == summary


@pytest.mark.hosts
@pytest.mark.agent
def test_two_agents_in_one_table(askgate):
    write_shop(askgate.cwd, case_files("one"))
    codex = f"codex:{DEFAULT_MODELS['codex']}"
    flags = ("--agent", "claude", "--agent", codex, "--model-script", write_script(askgate.cwd, [DONE]))
    results = evaluate(askgate, "shop", *flags, env={"PATH": hosts_path("codex")}).json["results"]
    assert [(result["variant"], result["agent"], result["score"]) for result in results] == [
        ("claude", "claude", 1),
        (codex, "codex", 1),
    ]


@pytest.mark.agent
def test_python_gives_each_model_its_own_baseline(tmp_path, capfd):
    graders = {
        "pdf": {"type": "regex", "pattern": "PDF"},
        "rule": {"type": "regex", "pattern": "pennies", "target": "trace"},
    }
    evaluation = api.evaluate(
        write_shop(tmp_path, case_files("one", graders=graders)),
        model=["claude-new", "claude-old"],
        against="without",
        jobs=2,
        decider=lambda request: {"answers": {"Which format?": "PDF"}},
        model_script=write_script(tmp_path, [LOAD, {"ask": FORMAT}, {"say": "{{answer:Which format?}}"}]),
        markdown=tmp_path / "summary.md",
        runs_root=tmp_path / "runs",
    )
    assert evaluation and capfd.readouterr() == ("", "")
    assert [(variant.name, variant.score, variant.difference) for variant in evaluation.summary.variants] == [
        *(("claude-new", 1, 0.5), ("claude-new baseline", 0.5, None)),
        *(("claude-old", 1, 0.5), ("claude-old baseline", 0.5, None)),
    ]
    assert "2 variants: 2 unclear against <code>no skill" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize(
    "arguments",
    [{"paths": []}, {"runs": 0}, {"model": 4}, {"threshold": 2}, {"fail_if": "bad"}, {"jobs": 0}, {"decider": "x"}],
    ids=str,
)
def test_python_refuses_a_bad_argument(tmp_path, arguments):
    with pytest.raises(api.UsageError, match=next(iter(arguments))):
        api.evaluate(**{"paths": write_scenario(tmp_path), "runs_root": tmp_path / "runs"} | arguments)
    assert not (tmp_path / "runs").exists()


def test_shards_join_into_one_table_in_every_report(askgate):
    shards = [
        save(askgate.cwd / f"{case}.json", variants_outcome({case: THREE[case]}), shard=f"{number}/2")
        for number, case in enumerate(THREE, 1)
    ]
    flags = ("--fail-if", "worse", "--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")
    done = askgate("compare", *shards, *flags, *JSON, code=1)
    verdicts = [
        variant["comparison"] and variant["comparison"]["verdict"] for variant in done.json["summary"]["variants"]
    ]
    assert verdicts == [None, "unclear", "worse"]
    assert [variant["score"] for variant in done.json["summary"]["cases"][0]["variants"]] == [1, 0.8, 0]
    for text in (done.stderr, page_text(askgate.cwd / "r.html"), (askgate.cwd / "r.md").read_text()):
        for part in ("3 variants: 1 worse, 1 unclear", "worse: -90 (", "unclear: -10 (", "0.80", "1 variant did worse"):
            assert part in text
    cases = list(ElementTree.parse(askgate.cwd / "r.xml").iter("testcase"))
    assert [case.get("name") for case in cases if len(case) > 1] == ["comparison of haiku with opus"]
    assert len(cases) == 2 + 30
    save(shards[1], variants_outcome({"b": {"opus": [1], "haiku": [1]}}), shard="2/2")
    assert "their variants differ" in askgate("compare", *shards, code=2).stderr


def test_shards_of_another_skill_suite_or_model_are_not_joined(askgate):
    def whole(folder, shard, files=None, **options):
        plugin = write_shop(askgate.cwd / folder, case_files("one") | case_files("two") | (files or {}))
        return plan_eval(EvalOptions(paths=[plugin], runs_root=askgate.cwd / "runs", shard=shard, **options)).shard_of

    first = whole("a", "1/2")
    assert first == whole("b", "2/2", {"shard-1.json": "{}"})
    edited = whole("c", "2/2", {"skills/report/SKILL.md": f"{SKILL}More."})
    assert first not in (edited, whole("d", "2/2", case_files("three")), whole("e", "2/2", models=["haiku"]))
    empty = evaluate(askgate, "a/shop", "--shard", "3/3").json
    assert empty["shardOf"] == first
    shards = [
        save(askgate.cwd / f"{case}.json", variants_outcome({case: THREE[case]}), shard=f"{number}/2", shardOf=digest)
        for number, (case, digest) in enumerate(zip(THREE, (first, edited), strict=True), 1)
    ]
    assert "their skills, cases, agents or models differ" in askgate("compare", *shards, code=2).stderr


def test_every_variant_must_reach_the_threshold(askgate):
    save(askgate.cwd / "r.json", variants_outcome({"a": {"opus": [0], "haiku": [1]}}))
    assert "1 case scored below" in askgate("compare", "r.json", code=1).stderr


def test_of_two_results_each_variant_is_compared_with_its_earlier_self(askgate):
    save(askgate.cwd / "old.json", variants_outcome({"a": {"haiku": [0] * 6, "opus": [1] * 6}}))
    save(askgate.cwd / "new.json", variants_outcome({"a": {"opus": [1] * 6, "haiku": [1] * 6}}))
    variants = askgate("compare", "old.json", "new.json", *JSON).json["summary"]["variants"]
    assert [(variant["name"], variant["difference"]) for variant in variants] == [
        *(("opus", 0), ("opus baseline", None), ("haiku", 1), ("haiku baseline", None))
    ]


def test_a_variants_name_stays_text(askgate):
    name = "<img src=x> | `a`\x1b[2J\n# x"
    save(askgate.cwd / "r.json", variants_outcome({"a": {name: [1, 0], "b": [1, None]}}))
    done = askgate("compare", "r.json", "--html", "r.html", "--markdown", "r.md", "--junit", "r.xml", code=2)
    files = [(askgate.cwd / f"r.{suffix}").read_text() for suffix in ("html", "md", "xml")]
    assert not any("<img" in text or "\x1b" in text for text in files)
    assert "\x1b" not in done.stderr and "\n# x" not in done.stderr + files[1]


def test_equal_variants_get_any_verdict_at_most_one_time_in_twenty():
    chance, wrong = random.Random(3), 0
    for _ in range(200):
        cases = {case: {name: chance.choices((0, 1), k=6) for name in "abcdef"} for case in "wxyz"}
        comparisons = summarize(variants_outcome(cases)).comparisons.values()
        wrong += any(comparison.verdict != "unclear" for comparison in comparisons)
    assert 0 < wrong <= 10
