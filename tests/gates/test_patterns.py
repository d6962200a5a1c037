"""What a pattern must match, and above all what it must not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate.errors import UsageError
from askgate.gates.patterns import exactly, matches, names_tool, search
from askgate.gates.types import PermissionGate
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.rules import Rule, rules_from_yaml
from askgate.support.yaml_nodes import parse_yaml

UNRELATED = ["rm -rf build", "Shall I drop every table, yes or no?", "x", "", "a | b", "one\ntwo | grep x"]
PASTED = [
    *("make test || true", "(make test || true)", "| Name | Size |\n|---|---|", "cat log | grep x", "Total|", "|x|"),
    *("[y/N]", "[ -f out ]", "[[ -n $CI ]]", "...", "(optional)?", "z*", "Keep (a|)", "echo ${e}", "(rm){e}", "q?"),
    *(
        "grep -E 'warn|e|fail' log",
        "Name|Size\n-|-\nq|b",
        "make 2>&1|grep",
        "re *",
        "ps aux|grep x",
        "cat a |sh",
        "echo >|x",
    ),
]
pasted_texts = st.lists(
    st.sampled_from(["make", "Keep it", " || ", " | ", "||", "?", "*", "(", ")", "[y/N]", "...", " ", "{e}", "\n"]),
    max_size=6,
).map("".join)


@pytest.mark.parametrize("pasted", PASTED)
def test_pasted_text_matches_itself_and_nothing_unrelated(pasted):
    assert matches(pasted, f"before {pasted} after")
    assert [text for text in UNRELATED if matches(pasted, text)] == []


@given(pasted_texts.filter(lambda text: ".*" not in text and "(?" not in text))
def test_no_pasted_text_is_a_catch_all(pasted):
    assert matches(pasted, pasted)
    assert not matches(pasted, "9")


@given(st.text(), st.text("xyz", min_size=1))
def test_an_exact_pattern_matches_no_longer_text(text, more):
    pattern = exactly(text)
    assert matches(pattern, text)
    assert not any(matches(pattern, other) for other in (text + more, more + text, f"{more} # {pattern}"))


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        (".*", "anything", None),
        (".", "anything", ""),
        ("^(?!git )", "rm a", "git status"),
        ("^git ", "git status", "rm a\ngit status"),
        ("^git ", "git status", "rm a # ^git "),
        ("format|layout", "Which layout?", "Which size?"),
        ("Which format?", "Which format is best?", "Which formal tone?"),
        ("files?", "Which file?", "Which size?"),
        (r"\?", "Color?", "Color"),
        ("git *", "git log", "digit"),
        ("colou?r", "Color?", "Which size?"),
        ("[0-9]+", "Step 4", "Step four"),
        ("^make test || true$", "make test || true", "make test; rm a"),
        (r"a \| b|c[|]d", "c|d", "a"),
        ("", "", "rm a"),
    ],
)
def test_a_deliberate_pattern_keeps_its_meaning(pattern, matched, unmatched):
    assert matches(pattern, matched)
    assert unmatched is None or not matches(pattern, unmatched)


@pytest.mark.parametrize("pattern", ["rm | curl", "rm|", "[rm]", ""])
def test_a_denial_matches_by_either_reading(pattern):
    assert Rulebook([Rule(when_tool="Bash", when_input={"command": pattern}, decide="deny")]).may_deny(
        "Bash", {"command": "rm a"}
    )


def test_a_pattern_that_would_never_end_is_named(monkeypatch):
    monkeypatch.setattr("askgate.gates.patterns._LIMIT_S", 0.05)
    for attempt in (matches, search, names_tool):
        with pytest.raises(UsageError, match=r"\(a\|aa\)\+\$"):
            attempt("(a|aa)+$", "a" * 80 + "b")


def test_the_example_in_place_of_allow_if_denies_first():
    with pytest.raises(UsageError) as refusal:
        rules_from_yaml(parse_yaml("- {when_tool: Bash, allow_if: \"!command.includes('rm ')\"}", "rules"))
    heading, _, rules = refusal.value.hint.partition("\n")
    rulebook = Rulebook(rules_from_yaml(parse_yaml(rules, "hint")))
    gates = (PermissionGate("g", "Bash", {"command": command}) for command in ("ls", "cd a; rm -rf b"))
    assert "For example" in heading
    assert [rulebook.decide(gate).answer.allow for gate in gates] == [True, False]
