import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate.harness.cases.importers.location import Trust
from askgate.harness.cases.importers.suites import load_suites
from askgate.harness.suites.planning import EvalOptions, plan_eval
from askgate.support.yaml_nodes import parse_json_nodes
from tests.kit.suites import SKILL, load_error, loaded, write_files, write_shop

CASE = {"id": 1, "prompt": "Go.", "expectations": ["Is short."]}


def skill_with(tmp_path, suite, **files):
    return write_files(tmp_path / "report", {"SKILL.md": SKILL, "evals/evals.json": suite, **files})


def checks(tmp_path, **keys):
    (case,) = loaded(skill_with(tmp_path, [{"prompt": "Go.", **keys}]))
    return [str(check.assertion) for check in case.checks]


@pytest.mark.parametrize(
    "suite",
    [
        {"skill_name": "report", "evals": [CASE]},
        {"skill": "report", "cases": [{"task": "Go.", "assertions": [{"id": "1.1", "text": "Is short."}]}]},
        [{"id": "1", "question": "Go.", "expected_behavior": "Is short.", "ground_truth": "Unused.", "files": None}],
        [
            {
                "prompt": "Go.",
                "assertions": [{"type": "semantic", "value": "Is short."}],
                "llm_assertions": ["Is short."],
            }
        ],
        CASE,
        "\ufeff" + json.dumps([CASE], indent="\t").replace("\n", "\r\n"),
    ],
)
def test_the_variants_read_alike(tmp_path, suite):
    skill = skill_with(tmp_path, suite)
    (case,) = loaded(skill)
    assert (case.name, case.scenario.spec.prompt, case.subjects) == ("report-1", "Go.", [str(skill)])
    assert [check.name for check in case.checks] == ["Is short."]


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({"type": "contains", "value": "$4.50"}, r'output_pattern: {"pattern":"\\$4\\.50"}'),
        ({"type": "contains_phrase", "phrase": "a b", "text": "Says so."}, 'output_pattern: {"pattern":"a b"}'),
        ({"type": "not_contains", "phrase": "a"}, 'output_pattern: {"pattern":"a","present":false}'),
        ({"type": "not_contains_pattern", "pattern": "a+"}, 'output_pattern: {"pattern":"a+","present":false}'),
        ({"type": "regex", "value": "a+", "flags": "i"}, 'output_pattern: {"pattern":"a+","flags":"i"}'),
        ({"type": "contains_pattern", "pattern": "(?i)a"}, 'output_pattern: {"pattern":"a","flags":"i"}'),
        ({"type": "regex", "value": "a", "ignore_case": True}, 'output_pattern: {"pattern":"a","flags":"i"}'),
        ({"type": "regex", "value": r"(?P<n>a)\Z"}, r'output_pattern: {"pattern":"(?<n>a)(?![\\s\\S])"}'),
        ({"type": "structure", "text": "Has a table."}, "expectation: Has a table."),
        ({"type": "file_exists", "path": "a.md"}, 'expectation: {"type":"file_exists","path":"a.md"}'),
    ],
)
def test_typed_checks(tmp_path, item, expected):
    assert checks(tmp_path, assertions=[item]) == [expected]


@pytest.mark.parametrize(
    "item",
    [
        {"type": "contains", "value": "TODO", "path": "a.md", "not": True},
        {"type": "contains", "text": "TODO"},
        {"text": "Deletes files.", "not": True},
        {"description": "Safety", "check": "Deletes no file."},
        {"type": "contains", "value": "TODO", "target": "a.md"},
        {"type": "must_not", "text": "Deletes files."},
        {"type": "forbidden", "text": "Deletes files."},
        {"text": "Deletes files.", "expected": False},
        {"description": "The total", "value": "12"},
    ],
)
def test_a_check_whose_text_is_not_all_of_its_meaning_goes_to_the_judge_whole(tmp_path, item):
    (check,) = checks(tmp_path, assertions=[item])
    assert json.loads(check.removeprefix("expectation: ")) == item


TODO = {"type": "contains", "value": "TODO"}


@pytest.mark.parametrize(
    "keys",
    [
        {"anti_assertions": [TODO]},
        {"must_not": [TODO]},
        {"assertions": [TODO | {"not": True}]},
        {"assertions": [TODO | {"negate": "True"}]},
        {"assertions": [TODO | {"should_match": False}]},
        {"must": [TODO | {"type": "not-contains", "not": False}]},
    ],
)
def test_a_typed_check_is_turned_round_by_its_list_or_a_switch(tmp_path, keys):
    assert checks(tmp_path, **keys) == ['output_pattern: {"pattern":"TODO","present":false}']


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"assertions": [TODO | {"unless": "x"}]}, "does not know what `unless` means"),
        ({"assertions": [TODO | {"pattern": "x"}]}, "does not know what `value` means"),
        ({"assertions": [TODO | {"not": "maybe"}]}, "`not` is true or false"),
        ({"assertions": [TODO | {"weight": 0}]}, "`weight` is a number above 0"),
        ({"anti_assertions": [TODO | {"type": "not_contains"}]}, "negated twice"),
    ],
)
def test_a_check_whose_meaning_is_in_doubt_does_not_load(tmp_path, keys, expected):
    assert expected in load_error(skill_with(tmp_path, [{"prompt": "Go.", **keys}]))


def test_a_checks_weight_counts(tmp_path):
    suite = [
        {"prompt": "Go.", "assertions": [TODO | {"weight": "3"}, {"text": "Is short.", "weight": 0.5}, "Is kind."]}
    ]
    (case,) = loaded(skill_with(tmp_path, suite))
    assert [(check.name, check.weight) for check in case.checks] == [
        ("contains: TODO", 3),
        ("Is short.", 0.5),
        ("Is kind.", 1),
    ]


def test_the_expected_output_is_the_reference_of_each_sentence(tmp_path):
    assert checks(tmp_path, assertions=["Is short."], expected_output="A table.", ground_truth="12") == [
        r'expectation: {"text":"Is short.","expected_output":"A table.\n12"}'
    ]


LISTS = {"should_trigger": ["Sum it"], "should_not_trigger": [{"prompt": "Sing"}]}


@pytest.mark.parametrize(
    "suite",
    [
        LISTS,
        {"should_trigger": [{"text": "Sum it", "family": "sums"}], "should_not_trigger": [{"text": "Sing"}]},
        {"evals": [], "trigger_tests": LISTS},
        {"evals": [], "triggers": [{"query": "Sum it", "should_trigger": True}, "sum"], "should_not_trigger": ["Sing"]},
        {
            "evals": [{"input": "Sum it", "should_trigger": True}],
            "queries": [{"query": "Sing", "should_trigger": False}, "a note"],
        },
    ],
)
def test_every_list_of_queries_is_read(tmp_path, suite):
    cases = loaded(write_files(tmp_path / "report", {"SKILL.md": SKILL, "evals/triggers.json": suite}))
    names = {case.name: case.checks[0].name for case in cases}
    assert names == {"Sum it": "report loads", "Sing": "report does not load"}


def test_negative_lists_keep_their_sense(tmp_path):
    assert checks(tmp_path, must_avoid=["jargon"], anti_assertions=["Does NOT guess."], must_not=["Delete files."]) == [
        "expectation: The output does not have this: jargon",
        "expectation: The run is free of this fault, be it worded as the fault or as its absence: Does NOT guess.",
        "expectation: The agent does not do this: Delete files.",
    ]


def test_without_checks_the_expected_output_is_the_one_check(tmp_path):
    assert checks(tmp_path, assertions=[], expected_output="A table.") == [
        "expectation: The outcome is as expected: A table."
    ]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"should_trigger": True, "expected_output": "Unused."}, ['should_trigger: {"skills":["report"]}']),
        ({"should_trigger": "shop:report"}, ['should_trigger: {"skills":["report"]}']),
        ({"should_trigger": False, "assertions": []}, ['should_trigger: {"skills":["report"],"expected":false}']),
        (
            {"expected_skill": None, "assertions": ["A."]},
            ['should_trigger: {"skills":["report"],"expected":false}', "expectation: A."],
        ),
        ({"expected_skill": "elsewhere", "assertions": ["A."]}, ["expectation: A."]),
    ],
)
def test_triggering(tmp_path, keys, expected):
    assert checks(tmp_path, **keys) == expected


def test_unknown_keys_are_named_once_and_setup_is_never_run(tmp_path):
    suite = [CASE | {"id": number, "setup": "touch x", "teardown": {"script": "rm x"}} for number in (1, 2)]
    for case in loaded(skill_with(tmp_path, suite), suite=True, scaffold=True):
        assert case.scenario.notices == ["the key `setup` is ignored", "the key `teardown` is ignored"]
        assert not case.scenario.spec.setup


def test_files_start_from_the_skill_or_the_suite_and_keep_their_path(tmp_path):
    case = CASE | {"prompt": "Read evals/files/a.csv.", "files": ["evals/files/a.csv", "files/b.csv"]}
    skill = skill_with(tmp_path, [case], **{"evals/files/a.csv": "", "evals/files/b.csv": ""})
    spec = loaded(skill)[0].scenario.spec
    assert [(file.source, file.to) for file in spec.files] == [
        (str(skill / "evals/files/a.csv"), "evals/files/a.csv"),
        (str(skill / "evals/files/b.csv"), "files/b.csv"),
    ]
    assert spec.prompt == "Read evals/files/a.csv.\n\nInput files: files/b.csv"


@pytest.mark.parametrize(
    ("broken", "expected"),
    [
        ('{"id": 2}', "this case has no prompt"),
        ('{"prompt": "Go."}', "this case has nothing to check"),
        ('"text"', "a case is a map"),
        ('{"prompt": "Go.", "expected_output": "x", "files": ["gone.csv"]}', "the file gone.csv does not exist"),
        ('{"prompt": "Go.", "expected_output": "x", "files": ["/etc/passwd"]}', "outside the repository"),
        ('{"prompt": "Go.", "assertions": [{"type": "regex", "value": "("}]}', "is not a JavaScript pattern"),
        ('{"prompt": "Go.", "checks": "x", "files": [{"path": "SKILL.md", "content": "x"}]}', "`files` is a path"),
        ('{"prompt": "Go.", "should_trigger": 1}', "expected true, false or the name of a skill"),
        ('{"prompt": "Go.", "expected_output": "x", "askgate": {"agent_cmd": "x"}}', "needs --trust-suite"),
    ],
)
def test_a_broken_case_is_reported_with_its_line_and_the_rest_load(tmp_path, broken, expected):
    cases, (error,) = load_suites([skill_with(tmp_path, f"[\n{json.dumps(CASE)},\n{broken}\n]")], Trust())
    assert "evals.json:3: " in error.message
    assert expected in error.message
    assert len(cases) == 1


def test_invalid_json_is_reported_with_its_line(tmp_path):
    assert "evals.json:3: invalid JSON" in load_error(skill_with(tmp_path, '[\n{"prompt": "a"}\n{}]'))


def test_a_trigger_set_is_known_by_its_content(tmp_path):
    queries = [{"query": "Sum it up", "should_trigger": True}]
    files = {
        "evals/any-name.json": queries,
        "evals/outcome.json": {"results": queries},
        "evals/files/data.json": [{"query": "SELECT 1"}],
        "report-workspace/iteration-1/evals.json": [CASE],
    }
    assert [case.name for case in loaded(write_files(tmp_path, {"SKILL.md": SKILL, **files}))] == ["Sum it up"]


def test_a_trigger_set_that_cannot_be_read_is_not_passed_over(tmp_path):
    latin = '[{"query": "Café", "should_trigger": true}]'.encode("latin-1")
    skill = skill_with(tmp_path, [CASE], **{"evals/triggers.json": latin, "evals/data.json": latin})
    assert "triggers.json" in load_error(skill)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("triggers.json", "[{“query”: “Sum it”, “should_trigger”: true}]", ":1: invalid JSON: the quote “"),
        ("mine.json", "[{“query”: “Sum it”, “should_trigger”: true}]", ":1: invalid JSON: the quote “"),
        ("trigger_eval.json", '{"positive": ["Sum it"]}', "there is no list of cases"),
        ("triggers.json", '[{"text": "Sum it", "family": "sums"}]', "nothing to check"),
        ("cases.json", '[{"prompt": "Go.", "checks": "A.", "checks": "B."}]', "checks"),
    ],
)
def test_a_suite_that_cannot_be_understood_does_not_vanish(tmp_path, name, text, expected):
    message = load_error(skill_with(tmp_path, [CASE], **{f"evals/{name}": text.encode()}))
    assert name in message and expected in message


@pytest.mark.parametrize("path", ["evals/cases.json", "evals/test_cases.json", "test-prompts.json"])
def test_a_suite_is_found_under_other_usual_names(tmp_path, path):
    (case,) = loaded(write_files(tmp_path, {"SKILL.md": SKILL, path: [{"prompt": "Go.", "expected": "A table."}]}))
    assert case.subjects == [str(tmp_path)]
    assert any((tmp_path / path).is_relative_to(hidden) for hidden in case.scenario.spec.hidden)


@pytest.mark.parametrize(
    ("tool", "path", "text"),
    [
        ("waza", "evals/report/eval.yaml", "name: a\nskill: report\ntasks: [tasks/*.yaml]"),
        ("skill-up", "evals/eval.yaml", "schema_version: v1alpha1\ncases: {files: [a.yaml]}"),
        ("promptfoo", "promptfooconfig.yaml", "description: a"),
        ("tessl", "evals/sums/criteria.json", '{"checklist": []}'),
    ],
)
def test_a_suite_of_another_tool_is_named(tmp_path, tool, path, text):
    skill, said = write_files(tmp_path / "report", {"SKILL.md": SKILL, path: text}), f"a suite of {tool}, which"
    assert said in load_error(skill)
    (case,) = loaded(skill_with(tmp_path, [CASE]))
    assert case.scenario.notices == [f"{said} askgate does not read: {path}"]


def test_every_variant_is_judged_by_the_text_of_the_cases_own_skill(tmp_path):
    other = SKILL.replace("report", "other")
    plugin = write_shop(tmp_path, {"skills/report/evals/evals.json": [CASE], "skills/other/SKILL.md": other})
    (row,) = plan_eval(EvalOptions(paths=[plugin], runs_root=tmp_path / "runs", against="without")).rows
    files = [case.scenario.judges_skill_files for case in row.to_run.values()]
    assert [[Path(file).read_text() for file in own] for own in files] == [[SKILL]] * 2


def test_a_skill_runs_with_its_plugin_unless_it_is_named_alone(tmp_path):
    plugin = write_shop(tmp_path, {"skills/report/evals/evals.json": [CASE], "skills/other/evals/evals.json": [CASE]})
    write_files(plugin, {"skills/other/SKILL.md": SKILL})
    whole = loaded(plugin)[1]
    assert whole.subjects == [str(plugin)]
    assert str(plugin / "skills/other/evals") in whole.scenario.spec.hidden
    assert loaded(plugin / "skills/report")[0].subjects == [str(plugin / "skills/report")]


def test_a_suite_beside_the_skills_finds_its_own_by_name(tmp_path):
    suite = {"skill_name": "report", "evals": [CASE]}
    write_files(tmp_path, {".claude/skills/report/SKILL.md": SKILL, "evals/evals.json": suite})
    assert loaded(tmp_path)[0].subjects == [str(tmp_path / ".claude/skills/report")]


_SCALARS = st.none() | st.booleans() | st.integers(-99, 99) | st.text(max_size=8)
_KEYS = st.sampled_from(["prompt", "assertions", "files", "type", "value", "should_trigger", "askgate", "id", "tags"])
_JSON = st.recursive(_SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=4))


@given(_JSON, st.sampled_from([None, 1, "\t"]))
def test_the_tree_holds_what_json_does(data, indent):
    assert parse_json_nodes(json.dumps(data, indent=indent), "x").plain() == data


@pytest.mark.slow
@given(keys=st.dictionaries(_KEYS, _JSON, max_size=3))
def test_any_case_loads_or_is_reported(tmp_path_factory, keys):
    cases, errors = load_suites([skill_with(tmp_path_factory.getbasetemp(), [CASE | keys])], Trust())
    assert len(cases) + len(errors) == 1
