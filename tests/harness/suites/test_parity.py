"""The real `claude plugin eval` and askgate run one suite against one scripted model."""

import json

import pytest

from tests.kit.model import scripted_model
from tests.kit.runs import DONE, FORMAT, call, login
from tests.kit.suites import LOAD, case_files, evaluate, first_party_eval, judge_calls, markdown, write_shop

pytestmark = [pytest.mark.agent, pytest.mark.slow]

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

SCAFFOLD = rf"""
echo seed > seed.txt; printf '\357\273\277seed' > marked.txt; seq 2000000 > large.txt
echo {PIXEL} | base64 -d > pixel.png; echo '%PDF-1.4 SUM' > sum.pdf; printf 'PK\3\4SUM' > sum.docx
ln -s out/deep link; ln -s out/deep/totals.md link.md
"""


def regex(pattern, **keys):
    return {"type": "regex", "pattern": pattern, **keys}


def used(tool, **keys):
    return {"type": "tool_used", "tool": tool, **keys}


def order(before, after):
    return {"type": "tool_order", "before": before, "after": after}


def exists(path, **keys):
    return {"type": "file_exists", "path": path, **keys}


def llm(**keys):
    return {"type": "llm", "criteria": "CRITERION", **keys}


def file(path):
    return {"source": "file", "path": path}


TEXT_GRADERS = {
    "plain": regex("Total", weight=3),
    "case": regex("total"),
    "flag-i": regex("total", flags="i", weight=0.5),
    "start": regex("^Second"),
    "flag-m": regex("^Second", flags="m"),
    "end": regex("42$"),
    "dot": regex("42.Second"),
    "flag-s": regex("42.Second", flags="gs"),
    "sticky": regex("42", flags="y"),
    "sticky-count": regex("[A-Za-z]", flags="y", match="count:5"),
    "absent": regex("TODO", match="not_contains"),
    "not-absent": regex("Total", match="not_contains"),
    "count": regex("[0-9]", match="count:2"),
    "wrong-count": regex("[0-9]", match="count:1"),
    "none": regex("TODO", match="count:0"),
    "earlier-text": regex("Looking"),
    "ascii-word": regex(r"caf\w"),
    "property": regex(r"caf\p{L}", flags="u"),
    "no-property": regex(r"caf\p{L}"),
    "half-an-emoji": regex("café .!"),
    "whole-emoji": regex("café .!", flags="u"),
    "surrogates": regex(r"[\uD83C-\uDBFF][\uDC00-\uDFFF]"),
    "named-group": regex(r"(?<digit>4)(?!\k<digit>)"),
    "look-behind": regex(r"(?<=Tot\w*: )42"),
    "python-only": regex("(?i)total"),
    "python-only-absent": regex("(?i)nothing", match="not_contains"),
    "skill-text": regex("pennies", target="trace"),
    "trace-layout": regex('"name":"Write","input":{"file_path":"[^"]*totals', target="trace"),
    "trace-ends": regex('"subtype":"init".*"type":"result"', flags="s", target="trace"),
    "prompt-not-in-trace": regex("CASE-TEXT", target="trace"),
    "file-list": regex(r"^\.hidden/note\.txt\nout/deep/totals\.md$", target="files"),
    "file": regex("SUM é", target=file("./out/deep/totals.md")),
    "scaffolded-file": regex("seed", target=file("seed.txt")),
    "missing-file": regex("x", match="not_contains", target=file("none.md")),
    "folder": regex("x", match="not_contains", target=file("out")),
    "outside": regex("x", match="not_contains", target=file("../../etc/hostname")),
    "image": regex("x{9}", match="not_contains", target=file("pixel.png")),
    "document": regex("SUM", target=file("sum.pdf")),
    "byte-order-mark": regex("^seed", target=file("marked.txt")),
    "linked-file": regex("SUM", target=file("link.md")),
    "linked-folder": regex("SUM", target=file("link/totals.md")),
    "too-large": regex("1", target=file("large.txt")),
    "no-mocks": regex("x", match="not_contains", target="mock_calls"),
    "skill": used("Skill"),
    "skill-in-both": used("Skill", arm="both", input_match="report"),
    "with-only": regex("Nowhere", arm="with-only"),
    "two-writes": used("Write", min=2, max=2),
    "too-many": used("Write", max=1),
    "never-passes": used("Bash", max=0),
    "not-used": used("Bash", min=0, max=0),
    "exact-name": used("write"),
    "compact-input": used("Write", input_match='"content":"SUM é"'),
    "input-case": used("Write", input_match="sum"),
    "failed-call": used("Read"),
    "unknown-tool": used("Teleport"),
    "sub-agent-call": used("Glob", min=1),
    "old-name": used("Task"),
    "in-order": order("Read", "Write"),
    "out-of-order": order("Write", "Read"),
    "one-turn": order({"tool": "Write", "input_match": "totals"}, {"tool": "Write", "input_match": "note"}),
    "order-missing": order("Read", "Bash"),
    **{
        f"glob-{number}": exists(glob)
        for number, glob in enumerate(
            ["**/*.md", "*.md", "out/*/totals.m?", "out/**/deep/*", "**/note.txt", "out", "./out/**", "**/*.{md,txt}"]
        )
    },
    "scaffolded": exists("seed.txt"),
    "not-made": exists("*.pdf", exists=False),
    "made": exists("out/**", exists=False),
    "judge-message": llm(weight=2),
    "judge-files": llm(focus="files"),
    "judge-file": llm(focus=file("out/deep/totals.md")),
    "judge-other-file": llm(focus=file("seed.txt")),
    "judge-image": llm(focus=file("pixel.png")),
    "judge-pdf": llm(focus=file("sum.pdf")),
    "judge-archive": llm(focus=file("sum.docx")),
    "judge-no-file": llm(focus=file("none.md")),
    "judge-trace": llm(focus="trace"),
    "baseline": {"type": "baseline", "criteria": "CRITERION", "baseline_file": "old.jsonl"},
    "no-baseline": {"type": "baseline", "criteria": "CRITERION", "baseline_file": "none.jsonl"},
}
MOCK_GRADERS = {
    "filled": regex(r'"output":"row 7 {\\"b\\":\\"X\\"} q  {{other}}","verdict":"ok"', target="mock_calls"),
    "fixture": regex('"output":"from a file', target="mock_calls"),
    "overridden": regex('"output":"of this case"', target="mock_calls"),
    "errors": regex('"isError":true,"verdict":"tool_error"', match="count:2", target="mock_calls"),
    "played": regex('"input":{"q":1},"output":"played"', target="mock_calls"),
    "plugin-tool": used("mcp__plugin_shop_db__get", arm="with-only"),
    "judge": llm(focus="mock_calls"),
}
HISTORY = [
    {"type": "user", "uuid": "a", "parentUuid": None, "message": {"role": "user", "content": "CASE-HISTORY"}},
    {
        "type": "assistant",
        "uuid": "b",
        "parentUuid": "a",
        "message": {"role": "assistant", "content": [{"type": "text", "text": "Earlier."}]},
    },
]


def case_yaml(name, **keys):
    return {f"evals/{name}/case.yaml": {"schema_version": "1.1", "name": name, **keys}}


def mock_files(case):
    return {
        f"evals/{case}/mocks/db/get.md": markdown(
            "row {{input.id}} {{input.a}} {{input.list.0}} {{input.none}} {{other}}",
            expect={"id": "string", "n": [1, 2], "a.b": "/^x/i"},
        )
    }


SUITE = {
    ".mcp.json": {"mcpServers": {"db": {"command": "false"}}},
    **case_files("text", "CASE-TEXT", TEXT_GRADERS, max_turns=20),
    **case_yaml("text", context={"scaffold_script": "make.sh"}),
    "evals/text/make.sh": SCAFFOLD,
    "evals/text/old.jsonl": '{"type":"result","result":"SUM"}\n',
    **case_files("served", "CASE-MOCKS", MOCK_GRADERS),
    **mock_files("served"),
    "evals/served/mocks/web/fetch.md": "{{file:fixtures/{input.id}.txt}}",
    "evals/served/mocks/web/fixtures/3.txt": "from a file",
    **case_files("abort", "CASE-ABORT"),
    **mock_files("abort"),
    **case_files("typed", "/shop:report CASE-SKILL", {"call": used("Skill"), "text": regex("pennies", target="trace")}),
    **case_files("only-skill", "CASE-SKILL", {"skill": used("Skill")}),
    **case_yaml(
        "history",
        execution={"prompt": "Go on."},
        context={"history_file": "past.jsonl"},
        graders=[{"name": "now", **regex("Later")}, {"name": "then", **regex("Earlier", target="trace")}],
    ),
    "evals/history/past.jsonl": "".join(json.dumps(row) + "\n" for row in HISTORY),
    "evals/served/mocks/web/own.md": "of this case",
    "evals/served/mocks/web/bad.md": markdown("nope", error=True),
    "evals/served/mocks/web/smart.md": markdown("PLAY-THE-SERVER", type="agent"),
}
SCRIPT = {
    "subagents": {
        "CASE-TEXT": [
            LOAD,
            {"say": "Looking.", **call("Read", file_path="none.md")},
            call("Teleport"),
            call("Agent", description="Look", prompt="LOOK-AROUND", run_in_background=False),
            {
                "call": [
                    {"tool": "Write", "input": {"file_path": "out/deep/totals.md", "content": "SUM é"}},
                    {"tool": "Write", "input": {"file_path": ".hidden/note.txt", "content": "note"}},
                ]
            },
            {"say": "Total: 42\nSecond line, café 😀!"},
        ],
        "LOOK-AROUND": [call("Glob", pattern="*"), DONE],
        "CASE-MOCKS": [
            call("mcp__plugin_shop_db__get", id="7", n=1, a={"b": "X"}, list=["q"]),
            *(call("mcp__web__fetch", id=name) for name in "34"),
            *(call(f"mcp__web__{name}") for name in ("own", "bad")),
            call("mcp__web__smart", q=1),
            DONE,
        ],
        "CASE-ABORT": [call("mcp__plugin_shop_db__get", id=7, n=1, a={"b": "X"}), DONE],
        "CASE-SKILL": [DONE],
        "CASE-HISTORY": [{"say": "The history was lost."}, {"say": "Later."}],
    },
    # The judge passes whatever shows it one of these.
    "side_calls": {"PLAY-THE-SERVER": "played", "SUM": "**pass**", "row 7": "PASS", "CRITERION": "FAIL"},
}


def by_trial(theirs):
    arms = {"with": "candidate", "without": "baseline"}
    return {(case["name"], arms[arm]): runs[0] for case in theirs["cases"] for arm, runs in case["arms"].items()}


def both_tools(askgate, files, script, their_flags, our_flags, code):
    plugin = write_shop(askgate.cwd, files)
    with scripted_model(script, askgate.cwd) as model:
        ours = evaluate(askgate, plugin, "--runs", 1, *our_flags, code=code, env=login(model)).json["results"]
        calls = len(judge_calls(model))
        theirs = first_party_eval(plugin, model.url, "--runs", "1", "--allow-tools", "Write", *their_flags)
    ours = {(result["case"], result["variant"]): result for result in ours}
    return by_trial(theirs), ours, (len(judge_calls(model)) - calls, calls)


@pytest.mark.timeout(400)
@pytest.mark.parametrize(
    ("their_flags", "our_flags"),
    [([], ["--against", "without"]), (["--ablation", "none", "--case", "text"], ["--case", "text"])],
)
def test_every_grader_and_score_is_the_same(askgate, their_flags, our_flags):
    theirs, ours, _ = both_tools(askgate, SUITE, SCRIPT, [*their_flags, "--scaffold"], [*our_flags, "--scaffold"], 1)
    if "without" in our_flags:  # That tool scores it, so that any skill that loads is better.
        assert theirs.pop(("only-skill", "baseline"))["score"] == 0
    assert_same(theirs, ours)
    assert len(ours) == (10 if "without" in our_flags else 1)
    passed = [one["passed"] for one in theirs["text", "candidate"]["graders"]]
    assert min(passed.count(True), passed.count(False)) > 25


def test_the_mocks_of_a_whole_suite_give_the_same(askgate):
    def calls(pattern):
        return regex(pattern, target="mock_calls")

    graders = {"suite": calls("of the suite"), "case": calls("of this case"), "server": calls('"output":"played"')}
    graders |= {"error": calls('"output":"no row","isError":true'), "done": regex("Done")}
    files = {
        ".mcp.json": {"mcpServers": {"db": {"command": "false"}}},
        "evals/mocks/db/get.md": "of the suite",
        "evals/mocks/db/put.md": "of the suite too",
        "evals/mocks/db/_server.md": markdown("PLAY-THE-SERVER", type="agent", tools=["list"]),
        "evals/mocks/db/find.md": markdown("PLAY-A-FAULT", type="agent"),
        "evals/mocks/db/drop.md": markdown("PLAY-AN-ABORT", type="agent", abort_when="It drops a table."),
        "evals/served/mocks/db/put.md": "of this case",
        **case_files("served", "CASE-SERVED", graders),
        **case_files("stopped", "CASE-STOPPED"),
    }
    uses = [call(f"mcp__plugin_shop_db__{tool}") for tool in ("get", "put", "list", "find", "drop")]
    load = call("ToolSearch", query="select:mcp__plugin_shop_db__find")  # Or the agent adds advice to its error.
    script = {
        "subagents": {"CASE-SERVED": [load, *uses[:4], DONE], "CASE-STOPPED": [uses[4], DONE]},
        "side_calls": {"PLAY-THE-SERVER": "played", "PLAY-A-FAULT": "ERROR: no row", "PLAY-AN-ABORT": "ABORT: no"},
    }
    theirs, ours, _ = both_tools(askgate, files, script, [], ["--against", "without"], 1)
    assert_same(theirs, ours)
    assert [one["passed"] for one in theirs["served", "candidate"]["graders"]] == [True] * 5
    assert (theirs["stopped", "candidate"]["score"], theirs["stopped", "baseline"]["score"]) == (0, 1)


def assert_same(theirs, ours):
    assert ours.keys() == theirs.keys()
    for trial, run in theirs.items():
        expected = {one["name"]: (one["passed"], one["weight"], one["scored"]) for one in run["graders"]}
        checks = ours[trial]["checks"]
        assert {
            one["name"]: (one["outcome"] == "passed", one["weight"], one["scored"]) for one in checks
        } == expected, trial
        assert ours[trial]["score"] == pytest.approx(run["score"]), trial
        assert ours[trial]["verdict"]["pass"] == run["passed"], trial


def one_case(askgate, turns, graders, *, code, side_calls=None, **keys):
    files, script = case_files("one", graders=graders, **keys), {"turns": turns, "side_calls": side_calls or {}}
    theirs, ours, calls = both_tools(askgate, files, script, ["--ablation", "none"], [], code)
    (result,) = ours.values()  # Without --against there is one arm.
    return theirs["one", "candidate"], result, calls


def test_a_question_stops_the_run_where_the_other_tool_lets_the_model_make_up_the_answer(askgate):
    options = [{"label": label, "description": ""} for label in FORMAT["options"]]
    ask = call("AskUserQuestion", questions=[FORMAT | {"options": options, "multiSelect": False}])
    turns = [ask, {"say": "You chose Markdown."}]
    graders = {"made-up": regex("You chose"), "asked": regex(r"^Which format\?\n- Markdown.*\n- PDF.*\n- HTML")}
    theirs, ours, _ = one_case(askgate, turns, graders, code=1)
    assert [one["name"] for one in theirs["graders"] if one["passed"]] == ["made-up"]
    assert [one["name"] for one in ours["checks"] if one["outcome"] == "passed"] == ["asked"]
    assert (ours["endedOnQuestion"], ours["isError"], ours["score"]) == (True, False, 0.5)


@pytest.mark.parametrize(
    ("limit", "last"), [({"max_turns": 1}, DONE), ({"timeout_seconds": 8}, {"say": "Late.", "delay_ms": 30_000})]
)
def test_a_run_that_passes_its_limit_scores_0_where_the_other_tool_gives_it_1(askgate, limit, last):
    graders = {"quiet": used("Bash", min=0, max=0)}
    theirs, ours, _ = one_case(askgate, [LOAD, last], graders, code=1, **limit)
    assert theirs["score"] == 1
    assert (ours["score"], ours["isError"]) == (0, False)


@pytest.mark.parametrize(
    ("turn", "verdict"),
    [({"error": 403}, "PASS"), (DONE, {"error": 403}), (DONE, "maybe")],
    ids=["api", "judge", "vague"],
)
def test_a_fault_is_an_error_where_the_other_tool_scores_0(askgate, turn, verdict):
    theirs, ours, _ = one_case(askgate, [turn], {"judge": llm()}, code=2, side_calls={"CRITERION": verdict})
    assert theirs["score"] == 0
    assert (ours["score"], ours["isError"]) == (None, True)


def test_two_votes_that_agree_are_enough_and_a_skill_that_never_loaded_gets_a_warning(askgate):
    theirs, ours, calls = one_case(askgate, [DONE], {"judge": llm()}, code=0, side_calls={"CRITERION": "PASS"})
    assert (theirs["score"], ours["score"], calls) == (1, 1, (3, 2))
    assert ours["warnings"] == ["the skill never loaded, so this run says little about it"]


def test_the_sandboxed_shell_needs_no_flag(askgate):
    theirs, ours, _ = one_case(askgate, [{"shell": "touch made"}, DONE], {"made": exists("made")}, code=0)
    assert (theirs["score"], ours["score"]) == (0, 1)


def test_neither_tool_attaches_a_mentioned_file_or_loads_a_scaffolds_guide_or_lends_it_the_users_home(askgate):
    (askgate.cwd / "outside.txt").write_text("OUTSIDE-SECRET")
    graders = {"home": regex("/", target=file("home.txt")), "other": regex("EVAL_", target=file("env.txt"))}
    files = case_files("one", f"See @{askgate.cwd}/outside.txt and @seed.txt", graders, env={"EVAL_A": "a"})
    files |= case_yaml("one", context={"scaffold_script": "make.sh"})
    files["evals/one/make.sh"] = """
        echo GUIDE-SECRET > CLAUDE.md; echo SEED-SECRET > seed.txt; env > env.txt
        touch ~/made-by-scaffold && echo ~ > home.txt"""
    plugin = write_shop(askgate.cwd, files)
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        environment = login(model) | {"HOME": str(askgate.cwd)}
        ours = evaluate(askgate, plugin, "--runs", 1, "--scaffold", code=1, env=environment).result
        theirs = first_party_eval(plugin, model.url, "--runs", "1", "--scaffold", "--ablation", "none")
    assert [one["passed"] for one in by_trial(theirs)["one", "candidate"]["graders"]] == [True, False]
    assert [one["outcome"] for one in ours["checks"]] == ["passed", "failed"]
    assert "-SECRET" not in model.received
    assert not (askgate.cwd / "made-by-scaffold").exists()
