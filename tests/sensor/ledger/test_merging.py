"""Two branches change one ledger, and real git merges them."""

import pytest

from askgate.sensor.ledger.markers import open_marker, waive_marker
from askgate.sensor.ledger.project import Project
from askgate.sensor.ledger.reading import read_ledger
from askgate.sensor.ledger.status import LedgerStatus, describe
from askgate.sensor.ledger.witness import Witness
from tests.kit.ledgers import change_path, entries, make_project, states
from tests.kit.repositories import git


class Branches:
    def __init__(self, root):
        self.root, self.project = root, Project(make_project(root))
        self.scope = self.project.change("checkout")
        (root / "README").touch()
        self.commit()

    def open(self, question, marker_id=None):
        return open_marker(self.project, self.scope, marker_id, question, "clarify")["id"]

    def answer(self, question, answer="Yes"):
        Witness(self.project, git(self.root, "branch", "--show-current"), question, "ask").answered(question, answer)

    def commit(self):
        git(self.root, "add", "--all")
        git(self.root, "commit", "--allow-empty", "-m", "Work")

    def merge(self, ours, theirs):
        self.commit()
        for name, work in (("theirs", theirs), ("ours", ours)):
            git(self.root, "switch", "--create", name, "theirs~" if name == "ours" else "HEAD")
            work()
            self.commit()
        git(self.root, "merge", "theirs")


@pytest.fixture
def branches(tmp_path):
    return Branches(tmp_path)


@pytest.mark.parametrize("ledger_exists", [True, False])
@pytest.mark.parametrize("answered", [True, False])
def test_both_branches_questions_are_kept_whole_under_the_ids_that_were_printed(branches, ledger_exists, answered):
    printed = {branches.open("Which auth model?"): "Which auth model?"} if ledger_exists else {}

    def work(*questions):
        for question in questions:
            printed[branches.open(question)] = question
            if answered:
                branches.answer(question)

    branches.merge(lambda: work("Keep carts?", "Keep logs?"), lambda: work("Keep logs?", "Send mail?", "Round up?"))
    merged = entries(change_path(branches.root))
    assert {key: entry["question"] for key, entry in merged.items()} == printed
    assert len(merged) == 5 + ledger_exists
    assert LedgerStatus(branches.scope).witnessed == 5 * answered
    assert all("opened_at" in entry for entry in merged.values())


@pytest.mark.parametrize("we_answer", [True, False])
def test_an_answer_on_one_branch_does_not_pass_to_the_question_that_the_other_added(branches, we_answer):
    branches.open("Keep carts?")
    work = [lambda: branches.answer("Keep carts?"), lambda: branches.open("Delete all orders?", "new")]
    branches.merge(*(work if we_answer else reversed(work)))
    assert states(change_path(branches.root)) == {"q1": "witnessed", "new": "open"}


def test_an_id_that_both_chose_is_told_apart(branches):
    branches.open("Which auth model?")
    branches.merge(lambda: branches.open("Keep carts?", "q2"), lambda: branches.open("Send mail?", "q2"))
    waive_marker(branches.project, branches.scope, "q2-2", None)
    assert [(entry["id"], entry["question"], entry["status"]) for entry in read_ledger(branches.scope.path)][1:] == [
        ("q2", "Keep carts?", "open"),
        ("q2-2", "Send mail?", "waived"),
    ]


@pytest.mark.parametrize(("theirs", "clean"), [("Yes", True), ("No", False)])
def test_one_question_answered_on_both_is_clean_only_if_they_agree(branches, theirs, clean):
    branches.open("Keep carts?")
    branches.merge(lambda: branches.answer("Keep carts?"), lambda: branches.answer("Keep carts?", theirs))
    assert LedgerStatus(branches.scope).clean == clean


@pytest.mark.parametrize("we_waive", [True, False])
def test_a_question_that_both_resolved_differently_is_open_until_it_is_answered_again(branches, we_waive):
    branches.open("Keep carts?")
    branches.open("Send mail?")

    def ours():
        if we_waive:
            waive_marker(branches.project, branches.scope, "q1", "Later")
        else:
            branches.answer("Keep carts?", "No")

    branches.merge(ours, lambda: (branches.answer("Keep carts?"), branches.answer("Send mail?")))
    (reopened,) = LedgerStatus(branches.scope).unresolved
    assert describe(reopened) == "q1: Keep carts? (two branches resolved it differently)"
    assert not reopened.keys() & {"answer_digest", "evidence", "waived_by"}
    Witness(branches.project, "later", "call", "ask").answered("Keep carts?", "For a week")
    assert states(change_path(branches.root)) == {"q1": "witnessed", "q2": "witnessed"}


def test_a_question_that_both_waived_stays_waived(branches):
    def waive(reason):
        waive_marker(branches.project, branches.scope, "q1", reason)

    branches.open("Keep carts?")
    branches.merge(lambda: waive("Ours"), lambda: waive("Theirs"))
    assert [(entry["status"], entry["reason"]) for entry in read_ledger(branches.scope.path)] == [("waived", "Ours")]


def test_two_clones_on_the_main_branch_give_out_different_ids(branches, tmp_path_factory):
    branches.open("Which auth model?")
    branches.commit()
    clones = [tmp_path_factory.mktemp("clone") for _ in range(2)]
    for clone in clones:
        git(clone, "clone", branches.root, ".")
    ids = [Branches(clone).open(f"Keep {number} carts?") for number, clone in enumerate(clones)]
    for clone in clones:
        git(clone, "commit", "--all", "-m", "Ask")
    git(clones[0], "pull", "--no-rebase", clones[1])
    assert list(entries(change_path(clones[0]))) == ["q1", *ids]
