import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate.errors import UsageError
from askgate.gates.patterns import matches
from askgate.gates.types import Option, PermissionGate, Question, QuestionGate
from askgate.harness.deciders.policy import PermissionPolicy
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.rules import Rule, load_policy, rules_from_flags


def chosen(rulebook, text, labels=("A", "B")):
    decision = rulebook.decide(QuestionGate("g", (Question(text, options=tuple(map(Option, labels))),)))
    return decision and decision.answer.joined()[text]


@given(st.text())
def test_a_pasted_question_matches_itself(question):
    assert matches(question, question)


def test_the_first_rule_wins_and_nth_counts_what_fits():
    rulebook = Rulebook([Rule(when_question="^which", nth=2, choose="B"), Rule(when_question="ONE|two", choose="A")])
    assert [chosen(rulebook, text) for text in ("Which one?", "Why?", "Which one?", "Which two?")] == [
        "A",
        None,
        "B",
        "A",
    ]


def test_flags_split_at_the_first_plain_equals_sign():
    assert rules_from_flags([r"a\=b=c=d", "x=1", "x=2"]) == [
        Rule(when_question="a=b", choose="c=d"),
        Rule(when_question="x", choose=["1", "2"]),
    ]


@pytest.mark.parametrize(
    ("pattern", "tool", "allowed"),
    [
        ("write", "Write", True),
        ("Write", "mcp__db__write", False),
        ("mcp__db__*", "mcp__db__write", True),
        ("Edit|Write", "Edit", True),
    ],
)
def test_a_tool_rule_fits_the_whole_name(pattern, tool, allowed):
    assert bool(Rulebook([Rule(when_tool=pattern, decide="allow")]).decide(PermissionGate("g", tool, {}))) == allowed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("label", ["Yes", "No", "Off", "1.10", "2026-01-01", "None", "Café"])
def test_a_label_means_what_was_typed(tmp_path, encoding, label):
    (tmp_path / "p.yaml").write_bytes(f"answers:\r\n  - when_question: q\r\n    choose: {label}\r\n".encode(encoding))
    assert chosen(Rulebook(load_policy(tmp_path / "p.yaml")), "q", ["1.1", label]) == label


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("- when_question: a\n  chose: B", ":2: unknown key 'chose'; the nearest is 'choose'"),
        ("- when_question: a\n  choose: A\n  choose: B", ":3: the key 'choose' is repeated"),
        ("- when_question: a", ":1: a `when_question` rule needs"),
        ("- {when_tool: Bash, decide: allow, choose: A}", "`choose` does not go with `when_tool`"),
        ("- when_tool: Bash\n  decide: allow\n  when_input:", ":3: "),
        ("- when_tool: Bash\n  allow_if: command.length < 9", ":2: `allow_if` is JavaScript"),
        ("version: 2\nanswers: []", "version 1"),
        ("- when_question: [", ": invalid YAML"),
        ("", "a list of rules"),
    ],
)
def test_a_wrong_policy_names_its_line(tmp_path, text, problem):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(UsageError) as caught:
        load_policy(tmp_path / "p.yaml")
    assert problem in caught.value.message


@pytest.mark.parametrize(
    ("tool", "tool_input", "allowed"),
    [
        ("Write", {"file_path": "outputs/a"}, True),
        ("Write", {"file_path": "../work-2/a"}, False),
        ("Write", {"file_path": "link/a"}, False),
        ("Write", {"file_path": "~/a"}, False),
        ("Write", {"file_path": "given/a"}, False),
        ("Write", {"file_path": "../skill/a"}, False),
        ("Write", {}, False),
        ("Read", {"file_path": "../skill/a"}, True),
        ("Glob", {"pattern": "**/*.md"}, True),
        ("Glob", {"pattern": "/etc/*"}, False),
        ("Glob", {"pattern": "*/../../*"}, False),
        ("Bash", {"command": "ls"}, False),
        ("WebFetch", {}, False),
    ],
)
def test_the_permission_policy_goes_by_resolved_path(tmp_path, tool, tool_input, allowed):
    workspace = tmp_path / "work"
    workspace.mkdir()
    (workspace / "link").symlink_to(tmp_path)
    policy = PermissionPolicy(workspace, [tmp_path / "skill"], sandboxed=False, read_only=[workspace / "given"])
    assert policy.allows(PermissionGate("g", tool, tool_input)) == allowed


def test_a_denial_holds_under_either_name_of_the_subagent_tool():
    rulebook = Rulebook([Rule(when_tool="Task", decide="deny")])
    assert rulebook.may_deny("Agent", {})
    assert not rulebook.may_deny("TaskStop", {})
