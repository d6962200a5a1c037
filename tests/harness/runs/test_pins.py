from hypothesis import given
from hypothesis import strategies as st

from askgate.gates.replies import validate
from askgate.gates.types import Option, PermissionGate, Question, QuestionGate
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.events import GateAnswered
from askgate.harness.rules import rules_from_yaml
from askgate.harness.runs.delivery import Settled
from askgate.harness.runs.pins import pinned_rules
from askgate.support.yaml_nodes import parse_yaml
from askgate.support.yaml_types import dump_yaml

AWKWARD = st.sampled_from(
    ["Yes", "null", "1e3", "2", "a=b", "Which one?", "Which one? (a|b)", "x: #y", "one\ntwo", "^a$", "a"]
)


def settled(gate, **reply):
    return Settled(gate, validate(gate, {"id": "g"} | reply), GateAnswered({"id": "g"} | reply, "external"), None)


def rulebook_for(answers, workspace="/runs/1/work"):
    return Rulebook(rules_from_yaml(parse_yaml(dump_yaml(pinned_rules(answers, workspace)), "pins.yaml")))


@given(
    st.lists(st.tuples(AWKWARD, st.lists(AWKWARD, min_size=2, max_size=3, unique=True), st.integers(0, 2)), max_size=5)
)
def test_pinned_rules_repeat_every_answer(asked):
    answers = [
        settled(
            QuestionGate("g", (Question(text, header=labels[0] * (index % 2), options=tuple(map(Option, labels))),)),
            answers={text: index or {"text": text}},
        )
        for text, labels, index in asked
    ]
    rulebook = rulebook_for(answers)
    assert [rulebook.decide(one.gate).answer for one in answers] == [one.answer for one in answers]


def test_a_pinned_permission_allows_that_command_in_any_workspace_and_no_more():
    def matches(command):
        return rulebook.decide(PermissionGate("g", "Bash", {"command": command})) is not None

    rulebook = rulebook_for(
        [settled(PermissionGate("g", "Bash", {"command": "rm /runs/1/work/a.txt"}), behavior="allow")]
    )
    assert matches("rm /other/2/work/a.txt")
    assert not matches("rm /runs/1/work/a.txt; rm b")
    assert not matches("rm /etc/hosts /runs/1/work/a.txt")
