"""No key, file or check of a suite is dropped: each is used, or is named in the output.

Each part of a generated suite holds a word of its own, such as `mark7`, which must turn up in what was loaded or said.
"""

import json
import re
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate.harness.cases.importers.location import Trust
from askgate.harness.cases.importers.suites import load_suites
from askgate.harness.checks.expectations import OutputCheck
from tests.kit.suites import SKILL, case_files, write_files

MARK = "mark#"  # Each becomes a different word.
SWITCH = st.booleans()
SOME = {"min_size": 1, "max_size": 3}


def maps(required, **optional):
    """Maps with these keys, and perhaps with one that nobody knows."""
    return st.fixed_dictionaries(required, optional=optional | {MARK: st.just(1)})


word = st.just(MARK)
typed = maps(
    {"type": st.sampled_from(["contains", "not_contains", "regex", "other"]), "value": word}, negate=SWITCH, path=word
)
checks = st.lists(word | typed | maps({"text": word}, check=word, criteria=word), **SOME)
case = maps(
    {"prompt": word, "assertions": checks},
    anti_assertions=checks,
    must_not=checks,
    must=checks,
    expected_output=word,
    ground_truth=word,
    input=word,
)
queries = st.lists(word | maps({"text": word}) | maps({"query": word}), **SOME)
trigger_lists = maps({"should_trigger": queries}, should_not_trigger=queries)
cases = st.lists(case, **SOME)
suite = cases | trigger_lists | maps({"evals": cases}, tests=cases, trigger_tests=trigger_lists)
JSON_PATHS = [
    "evals/evals.json",
    "evals/cases.json",
    "evals/triggers.json",
    "evals/more/mine.json",
    "test-prompts.json",
]

grader = st.builds(
    "{}---\ntype: llm\n{}{}\n{}".format,
    st.sampled_from(["", "\n", "\ufeff", " \r\n", "# Title\n"]),
    st.sampled_from(["", f"criteria: {MARK}\n", f"{MARK}: 1\n"]),
    st.sampled_from(["---", "--"]),
    word,
)
case_yaml = maps(
    {"schema_version": st.just("1.1"), "name": word, "execution": maps({"prompt": word})}, context=maps({})
)
GRADER_PATHS = [f"evals/one/graders/{name}" for name in ("a.md", "b.MD", "c.yaml", "d/e.md")]
plugin_case = st.builds(
    lambda keys, graders: {"evals/one/case.yaml": keys, **graders},
    case_yaml,
    st.dictionaries(st.sampled_from(GRADER_PATHS), grader, **SOME),
)
MISPLACED = {
    **dict.fromkeys(("PROMPT.md", "prompts.md", "prompt.txt", "inner/prompt.md"), MARK),
    **dict.fromkeys(("grader/a.md", "check.md"), f"---\ntype: regex\npattern: {MARK}\n---"),
    **dict.fromkeys(("a.scenario.yaml", "b.yaml"), f"prompt: Go.\nassert: [file_exists: {MARK}]"),
    "typo.yaml": f"promt: Go.\nassert: [file_exists: {MARK}]",
    "askgate.yaml": f"assert: [file_exists: {MARK}]",
    "case.yml": f"prompt: {MARK}",
}
FOLDERS = ["evals", "evals/good", "evals/two", "evals/results", "evals/vendor", "evals/results/deep"]
STRAYS = {f"{folder}/{name}": text for folder in FOLDERS for name, text in MISPLACED.items()}
STRAYS |= {
    "askgate.yaml": MISPLACED["askgate.yaml"],
    "evals/a.jsonl": f"prompt: {MARK}",
    "evals/b.csv": f"prompt,{MARK}",
}
strays = st.lists(st.sampled_from(list(STRAYS)), max_size=8).map(lambda paths: {path: STRAYS[path] for path in paths})


def marks_in(text):
    return set(re.findall(r"mark\d+", text))


@pytest.mark.slow
@given(st.dictionaries(st.sampled_from(JSON_PATHS), suite, max_size=2), st.just({}) | plugin_case, strays)
def test_each_part_is_used_or_named(tmp_path_factory, suites, of_a_case, others):
    numbers, files = (
        count(),
        {"evals/base.evals.json": [{"prompt": MARK, "checks": MARK}]} | suites | of_a_case | others,
    )
    for path, content in files.items():
        text = content if isinstance(content, str) else as_text(content)
        files[path] = re.sub(MARK, lambda _: f"mark{next(numbers)}", text)
    skill = write_files(
        tmp_path_factory.mktemp("s"),
        {"SKILL.md": SKILL} | case_files("good") | {path: files[path].encode() for path in files},
    )
    loaded, errors = load_suites([skill], Trust())
    notices = "\n".join(notice for case in loaded for notice in case.scenario.notices)
    refusals = "\n".join(error.message for error in errors)
    shown = marks_in(repr(loaded) + refusals)
    for path, text in files.items():
        if path.startswith("evals/one/"):  # An error refuses the whole case.
            name = path.removeprefix("evals/one/").replace("/e.md", "")
            is_named = "evals/one/" in refusals or f"{name} is ignored" in notices
            text = text.rpartition("\n")[0] if f"body of the grader {name[8:9]} " in notices else text
        else:
            is_named = bool(
                re.search(rf"(^| ){path}(,|$)|/{path}:1: this case has no grader", f"{notices}\n{refusals}", re.M)
            )
            is_named |= f"/{path}:" in refusals and not any(
                f"/{path}:" in case.origin for case in loaded
            )  # Wholly refused.
            text = without_what_is_named(text, re.findall(rf"{path}:(\d+):", refusals), notices)
        assert is_named or marks_in(text) <= shown, path


def test_each_misplaced_test_is_used_or_named_and_no_input_is(tmp_path):
    files = {path: text.replace(MARK, f"mark{number}") for number, (path, text) in enumerate(STRAYS.items())}
    inputs = {"evals/files/prompt.md": "Hi", "evals/results/1/aggregate-result.json": {"prompt": "Hi"}}
    cases, errors = load_suites(
        [write_files(tmp_path, {"SKILL.md": SKILL} | case_files("good") | files | inputs)], Trust()
    )
    said = " ".join([*cases[0].scenario.notices, *(error.message for error in errors)])
    named = {path.removeprefix(f"{tmp_path}/") for path in re.split(r"[ ,:]", said)}
    assert [path for path in files if path not in named and not marks_in(files[path]) <= marks_in(repr(cases))] == []
    assert named.isdisjoint([*inputs, *case_files("good"), "evals/good/askgate.yaml"])


def test_a_note_on_a_key_goes_to_the_case_that_has_it(tmp_path):
    listed = [{"prompt": "Go.", "assertions": ["Done."], **more} for more in ({"skip": True}, {})]
    write_files(tmp_path, {"SKILL.md": SKILL, "evals/evals.json": {"assertions": ["All."], "evals": listed}})
    top = "the key `assertions` is ignored at the top of evals.json"
    notices = [case.scenario.notices for case in load_suites([tmp_path], Trust()).cases]
    assert notices == [[top, "the key `skip` is ignored"], [top]]


@pytest.mark.parametrize(
    ("written", "pattern", "flags"),
    [
        ("/good/i", "good", "i"),
        ("/a\\/b/gim", "a\\/b", "im"),
        ("/^a|b/", "^a|b", ""),
        ("/tmp/", "/tmp/", ""),
        ("/a/b/i", "/a/b/i", ""),
    ],
)
def test_the_flags_of_a_javascript_literal_are_used(tmp_path, written, pattern, flags):
    suite = [{"prompt": "Go.", "assertions": [{"type": "not_regex", "pattern": written}]}]
    (case,) = load_suites([write_files(tmp_path, {"evals/evals.json": suite})], Trust()).cases
    assert case.checks[0].assertion.value == OutputCheck(pattern, flags, present=False)


def as_text(content):
    """JSON with each case on a line of its own, so that an error's line says which was refused."""
    if isinstance(content, list):
        return "[\n" + ",\n".join(map(json.dumps, content)) + "\n]"
    if isinstance(content, dict):
        return "{" + ",\n".join(f'"{key}": {as_text(value)}' for key, value in content.items()) + "}"
    return json.dumps(content)


def without_what_is_named(text, refused_lines, notices):
    """A JSON suite without the cases that were refused, and the values of keys that a notice calls ignored."""
    text = "\n".join(line for number, line in enumerate(text.split("\n"), 1) if str(number) not in refused_lines)
    for key in re.findall(r"the key `(\w+)` is ignored", notices):
        text = re.sub(rf'(?<="{key}": )"mark\d+"', "", text)
    return text
