import json

import pytest

from askgate.harness.cases.importers.location import Trust
from askgate.harness.cases.importers.suites import load_suites
from askgate.harness.mocks.definitions import load_mocks
from tests.kit.suites import SKILL, case_files, load_error, loaded, markdown, write_files, write_shop

HEAD = 'schema_version: "1.1"\nname: one\n'


def test_a_case_gets_the_formats_defaults(tmp_path):
    plugin = write_shop(tmp_path, case_files("one"))
    (case,) = loaded(plugin)
    spec = case.scenario.spec
    assert (case.name, spec.prompt, spec.plugins) == ("one", "Write the report.", [str(plugin)])
    assert (spec.max_turns, spec.timeout_ms, spec.plugin_servers, case.scenario.runs) == (10, 300_000, False, None)
    assert spec.hidden == [str(plugin / "evals")]


def test_front_matter_replaces_the_keys_of_case_yaml_whole(tmp_path):
    yaml = HEAD + "name: two\ntags: [a]\nruns: 2\nmine: 1\nexecution: {prompt: Old, model: m, env: {EVAL_A: a}, x: 1}\n"
    files = case_files("one", "New", tags=["b"], env={"EVAL_B": "b"}) | {"evals/one/case.yaml": yaml}
    (case,) = loaded(write_shop(tmp_path, files))
    spec = case.scenario.spec
    assert (case.name, case.scenario.tags, case.scenario.runs) == ("two", ["b"], 2)
    assert (spec.prompt, spec.model, spec.env) == ("New", "m", {"EVAL_B": "b"})


def test_graders_come_in_the_formats_order_and_other_files_are_skipped(tmp_path):
    files = {
        "evals/one/case.yaml": HEAD + "execution: {prompt: Go}\ngraders: [{name: z, type: tool_used, tool: Skill}]",
        "evals/one/graders/a.md": markdown("dropped", type="regex", pattern="kept", weight=2),
        "evals/one/graders/B.md": "\ufeff---\r\ntype: llm\r\n---\r\n\r\n Is polite. \r\n",
        "evals/one/graders/notes.md": "No front matter.",
        "evals/one/graders/deep/c.md": markdown(type="nonsense"),
    }
    (case,) = loaded(write_shop(tmp_path, files))
    assert [(check.name, check.weight, check.arm) for check in case.checks] == [
        ("z", 1, "with-only"),
        ("B", 1, None),
        ("a", 2, None),
    ]
    assert (case.checks[1].assertion.value.criteria, case.checks[2].assertion.value.pattern) == ("Is polite.", "kept")
    assert [notice.split(" is ignored")[0] for notice in case.scenario.notices] == [
        "the body of the grader a",
        "graders/deep",
        "graders/notes.md",
    ]


def test_front_matter_may_follow_blank_lines_but_must_be_closed(tmp_path):
    files = {
        "evals/one/prompt.md": "\n---\nruns: 2\n---\nGo.",
        "evals/one/graders/a.md": "\n \n---\ntype: llm\n---\nKind.",
    }
    (case,) = loaded(write_shop(tmp_path, files))
    assert (case.scenario.spec.prompt, case.scenario.runs, case.checks[0].name) == ("Go.", 2, "a")
    assert "b.md:3: " in load_error(write_shop(tmp_path, {"evals/one/graders/b.md": "\n---\ntype: other\n---\n"}))
    assert "two `---` lines" in load_error(write_shop(tmp_path, {"evals/one/graders/b.md": "---\ntype: llm\nKind."}))


def test_cases_are_found_at_any_depth_but_not_inside_a_case_or_in_results(tmp_path):
    names = ["_a", "b/deep", "b/deep/inner", "results/old", "b/results/old", "mocks/x", "node_modules/x"]
    files = {path: text for name in names for path, text in case_files(name).items()}
    plugin = write_shop(tmp_path, files | {"evals/c/case.yml": HEAD, "docs/prompt.md": "No case."})
    assert [case.name for case in loaded(plugin)] == ["_a", "deep"]
    for part in ("evals/b", "evals/b/deep", "evals/b/deep/prompt.md"):
        assert [(case.name, case.subjects) for case in loaded(plugin / part)] == [("deep", [str(plugin)])]


def test_the_manifest_can_name_another_eval_folder(tmp_path):
    moved = {path.replace("evals/", "qa/cases/"): text for path, text in case_files("moved").items()}
    manifest = {".claude-plugin/plugin.json": {"name": "shop", "experimental": {"evals": "qa/cases"}}}
    plugin = write_shop(tmp_path, moved | case_files("left") | manifest)
    (case,) = loaded(plugin)
    assert (case.name, case.scenario.spec.hidden) == ("moved", [str(plugin / "qa/cases")])


def test_cases_of_one_name_are_told_apart(tmp_path):
    write_shop(tmp_path, case_files("one") | case_files("deep/one"))
    write_files(tmp_path / "other", {"SKILL.md": SKILL} | case_files("one"))
    assert [case.name for case in loaded(tmp_path)] == ["other/one", "shop/one", "shop/one (2)"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("prompt.md", "---\nruns: 2\nmax_turn: 3\n---\nGo", "prompt.md:3: unknown key 'max_turn'"),
        ("prompt.md", '---\nmax_turns: "5"\n---\nGo', "prompt.md:2: `max_turns`: Expected `int`"),
        ("prompt.md", "---\nruns: 51\n---\nGo", "prompt.md:2: `runs`"),
        ("prompt.md", "---\nallowed_tools: Read, Glob\n---\nGo", "prompt.md:2: `allowed_tools`"),
        ("prompt.md", "---\nenv:\n  LD_PRELOAD: x\n---\nGo", "prompt.md:3: the variable LD_PRELOAD"),
        ("prompt.md", "---\ndescription: a: b\n---\nGo", "prompt.md:2: invalid YAML"),
        ("prompt.md", "---\nplugins: [../../gone]\n---\nGo", "prompt.md:2: there is no plugin or skill at"),
        ("prompt.md", "---\nplugins: [../../..]\n---\nGo", "is outside the repository"),
        ("prompt.md", " \n", "prompt.md:1: this case has no prompt"),
        ("case.yaml", "name: one", "case.yaml:1: `schema_version` is missing"),
        ("case.yaml", "name: one\nschema_version: 1.1", "case.yaml:2: `schema_version`"),
        ("case.yaml", 'name: one\nschema_version: "2.0"', "case.yaml:2: `schema_version`"),
        ("case.yaml", "- a", "case.yaml:1: case.yaml is a map"),
        ("case.yaml", HEAD + "context: {add_dirs: [data]}", "case.yaml:3: `add_dirs`: "),
        ("case.yaml", HEAD + "context: {add_dirs: [..]}", "outside the case's folder"),
        ("case.yaml", HEAD + "context: {history_file: /etc/passwd}", "outside the repository"),
        ("case.yaml", HEAD + "graders: [{type: llm, criteria: x}]", "case.yaml:3: this grader has no `name`"),
        ("case.yaml", HEAD + "graders: [{name: done, type: llm, criteria: x}]", "two graders are named 'done'"),
        ("graders/done.md", "No front matter.", "prompt.md:1: this case has no grader"),
        ("graders/done.md", "---\nweight: 1\n---\n", "done.md:2: a grader's `type` is one of"),
        ("graders/done.md", "---\ntype: llm\ntarget: trace\n---\nx", "done.md:3: unknown key 'target'"),
        ("graders/done.md", "---\ntype: llm\nweight: 0\n---\nx", "done.md:3: `weight`"),
        ("graders/done.md", "---\ntype: regex\nmatch: count\n---\nx", "done.md:3: `match`"),
        ("graders/done.md", "---\ntype: regex\n---\n", "missing required field `pattern`"),
        ("graders/done.md", "---\ntype: baseline\nbaseline_file: /etc/passwd\n---\nx", "outside the repository"),
        ("mocks/db/get.md", "---\ntype: agent\nerror: true\n---\n", "get.md:2: `error` is for a fixed mock"),
    ],
)
def test_a_broken_case_is_reported_with_its_line_and_the_rest_load(tmp_path, name, text, expected):
    plugin = write_shop(tmp_path, case_files("one") | case_files("two") | {f"evals/one/{name}": text})
    cases, (error,) = load_suites([plugin], Trust())
    assert expected in error.message
    assert [case.name for case in cases] == ["two"]


@pytest.mark.parametrize("name", ["prompt.md", "graders/x.md", "askgate.yaml", "mocks/db/get.md"])
def test_a_link_out_of_the_repository_is_not_followed(tmp_path, name):
    (tmp_path / "secret").write_text("{}")
    link = write_shop(tmp_path, case_files("one")) / "evals/one" / name
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(tmp_path / "secret")
    assert "is outside the repository" in load_error(tmp_path / "shop")


def test_a_scaffold_script_runs_only_when_asked_for(tmp_path):
    files = {"evals/one/case.yaml": HEAD + "context: {scaffold_script: a b.sh}", "evals/one/a b.sh": ""}
    plugin = write_shop(tmp_path, case_files("one") | files)
    for trust in ({}, {"suite": True}):
        (case,) = loaded(plugin, **trust)
        assert not case.scenario.spec.setup
        assert "--scaffold" in case.scenario.notices[0]
    assert loaded(plugin, scaffold=True)[0].scenario.spec.setup[0].endswith(f"bash '{plugin}/evals/one/a b.sh'")


def test_a_cases_mocks_override_the_suites_file_by_file(tmp_path):
    files = {
        ".mcp.json": {"db": {"command": "x"}},
        "evals/mocks/db/get.md": "suite",
        "evals/mocks/db/put.md": "suite",
        "evals/mocks/db/_tools.json": {"tools": [{"name": "get", "description": "Gets a row."}]},
        "evals/mocks/web/_server.md": markdown("A shop.", tools=["buy"]),
        "evals/one/mocks/db/get.md": "case",
    }
    (case,) = loaded(write_shop(tmp_path, case_files("one") | files))
    assert [(one.full_name, one.body, one.tool.description) for one in load_mocks(case.scenario.spec.mocks)] == [
        ("mcp__plugin_shop_db__get", "case", "Gets a row."),
        ("mcp__plugin_shop_db__put", "suite", ""),
        ("mcp__web__buy", "A shop.", ""),
    ]


def test_case_yaml_may_be_json_that_is_no_yaml(tmp_path):
    case = {"schema_version": "1.1", "name": "one", "execution": {"prompt": "Go 😀"}}
    files = case_files("one", "") | {"evals/one/case.yaml": json.dumps(case, indent="\t")}
    assert loaded(write_shop(tmp_path, files))[0].scenario.spec.prompt == "Go 😀"
