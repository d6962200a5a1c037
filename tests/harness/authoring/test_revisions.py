"""Which edits are refused, and how one becomes a patch."""

import pytest

from askgate.errors import UsageError
from askgate.harness.authoring.improvement import with_a_played_user
from askgate.harness.authoring.memory import memory_file, note_applying, read_memory
from askgate.harness.authoring.particulars import found_in, particulars
from askgate.harness.authoring.revisions import Limits, Refused, Replacement, Revision, SkillFiles, is_half_applied
from askgate.harness.cases.scenario import Case, Scenario, checks_from_data
from askgate.harness.spec import RunSpec
from askgate.harness.user import Fact, User
from askgate.support.files import read_text
from tests.kit import ROOT
from tests.kit.repositories import commit, git
from tests.kit.suites import write_files

TEXTS = {"SKILL.md": "---\nname: plan\ndescription: Plans.\n---\nGuess. Write a PDF.\n", "more.md": "More.\n"}


def case(prompt, checks=(), **knows):
    spec = RunSpec(name=prompt, prompt=prompt, user=User(knows=knows))
    return Case(scenario=Scenario(spec=spec, checks=checks_from_data(list(checks), "")), origin="")


SEEN = case(
    "Set up the archive for the orders of Brightloaf, please.",
    [{"transcript_contains": "1,284.50"}, {"transcript_contains": "cold storage"}],
    retention="Orders must be kept for seven years.",
    region=Fact("Data stays in the EU.", when="where"),
    colour="A page is long enough, if its cover is green.",
    readers="Only the accountant reads them.",
    output="I want it as a PDF, moved to cold storage.",
)
HELD_BACK = case("Archive it.", owner="The plan goes to Marisol in May.")


def revised(old, new, file="SKILL.md"):
    return Limits(TEXTS, [SEEN], [HELD_BACK]).revised(TEXTS, Revision("", [Replacement(file, old, new)]))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Guess.", "Ask how long orders must be kept, for how many years, in which region, and who reads them."),
        ("Guess.", "1. Ask one question at a time.\n2. You may offer a PDF.\n\n```sh\nls\n```\n---\n"),
        ("Plans.", ">-\n  Plans an archive.\n\n  Use it for: orders."),
    ],
)
def test_a_general_rule_is_accepted(old, new):
    assert revised(old, new) == TEXTS | {"SKILL.md": TEXTS["SKILL.md"].replace(old, new)}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("Guess.", "Default to **Seven**\nyears.", "'seven years'"),
        ("Guess.", "Prefer the eu.", "'eu'"),
        ("Guess.", "Give access to their accountant.", "'accountant'"),
        ("Guess.", "Make it green.", "'green'"),
        ("Guess.", "Use cold storage.", "'cold storage'"),
        ("Guess.", "The total is 1,284.50.", "'1,284.50'"),
        ("Guess.", "For Brightloaf, ask.", "'brightloaf'"),
        ("Plans.", "Use it to set up the archive for the orders.", "'set up the archive for the orders'"),
        ("Guess.", "Send it to Marisol.", "particular to a case, such as a name, a number or a sample answer$"),
        ("Plans.", "Plans.\nallowed-tools: Bash", "front matter"),
        ("Plans.", "Plans.\ndescription: Twice.", "front matter"),
        ("Plans.", "Plans.\u2028allowed-tools: Bash", "invisible"),
        ("Plans.", "Plans.\n  allowed-tools: Bash", "valid YAML"),
        ("Plans.", "[a, b]", "valid YAML"),
        ("name: plan", "name: other", "front matter"),
        ("---\nGuess.", "Guess.", "front matter"),
        ("Guess.", "Now: !`date`", "would run or read"),
        ("Guess.", "See @../notes.txt", "would run or read"),
        ("Guess.", "Ask. " * 210, "the limit is 1065"),
        ("Ask.", "Tell.", "occurs 0 times"),
        ("---", "", "occurs 2 times"),
        ("Guess.", "Guess.", "changes nothing"),
    ],
)
def test_an_edit_is_refused_with_its_reason(old, new, reason):
    with pytest.raises(Refused, match=reason):
        revised(old, new)


@pytest.mark.parametrize("file", ["run.sh", "../SKILL.md", "evals/a.scenario.yaml", "more.md"])
def test_no_other_file_is_edited_or_given_settings(file):
    with pytest.raises(Refused, match=r"not one of the skill's instructions|front matter of more.md"):
        revised("More.", "---\ntools: Bash\n---\nMore.", file)


def test_only_on_a_live_agent_are_the_patterns_of_facts_dropped():
    assert not any(fact.when for fact in with_a_played_user(SEEN).scenario.spec.user.facts.values())
    scripted = SEEN.with_spec(model_script="model.yaml")
    assert with_a_played_user(scripted) == scripted


@pytest.mark.parametrize("old", [b"One.\nGuess.\n", b"\xef\xbb\xbfOne.\r\nGuess.\r\n", "É\x0c\nGuess.".encode()])
def test_the_patch_and_apply_change_the_same_bytes_and_no_others(tmp_path, old):
    file = write_files(tmp_path / "repository/my skill", {"SKILL.md": old}) / "SKILL.md"
    repository, texts = commit(tmp_path / "repository", {}), {"SKILL.md": read_text(file).replace("Guess", "Ask")}
    files = SkillFiles(file.parent, texts)
    (tmp_path / "edit.patch").write_bytes(files.patch(texts))
    git(repository, "apply", tmp_path / "edit.patch")
    assert file.read_bytes() == old.replace(b"Guess", b"Ask")

    file.write_bytes(b"The author's next draft.")
    with pytest.raises(UsageError, match="has changed meanwhile"):
        files.apply(texts)
    assert file.read_bytes() == b"The author's next draft."
    file.write_bytes(old)
    files.apply(texts)
    assert file.read_bytes() == old.replace(b"Guess", b"Ask")


def test_half_an_edit_is_taken_back_unless_the_author_has_edited_it(askgate, tmp_path, monkeypatch):
    stored = (ROOT / "tests/fixtures/formats/improve-1-applying.json").read_text()
    case = "prompt: Go.\nassert: [{result: success}]\n"
    (first, second) = changes = read_memory(write_files(tmp_path, {"kept.json": stored}) / "kept.json").applying
    write_files(tmp_path, {first.path: first.new, second.path: second.old, "menu/evals/a.scenario.yaml": case})
    memory = memory_file(tmp_path / "runs/.askgate-evals", tmp_path.resolve() / "menu")
    command = ["--run-dir", "runs", "improve", "menu"]
    monkeypatch.chdir(tmp_path)

    note_applying(memory, changes)
    assert "Add --apply" in askgate(*command, code=2).stderr and first.content == first.new
    askgate(*command, "--apply", code=1)
    assert (first.content, second.content, read_memory(memory).applying) == (first.old, second.old, [])

    for content in (b"The author's.", second.new):
        write_files(tmp_path, {first.path: first.new, second.path: content})
        assert not is_half_applied(changes)


def test_a_facts_number_is_known_in_digits_too():
    phrases = particulars([case("Archive it.", keep="We must keep them for ten years.")])
    assert found_in(phrases, ["Default to 10 years."]) == {"10 years"}
