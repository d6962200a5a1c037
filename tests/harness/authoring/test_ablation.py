"""`eval --ablate`: how a skill is cut, and what the suite is said to notice."""

from types import SimpleNamespace

import pytest

from askgate.harness.authoring.ablation import ablate, files_reached, sections_of
from askgate.harness.authoring.experiment import Experiment
from askgate.harness.authoring.versions import ORIGINAL, SkillVersion
from askgate.harness.snapshots import identity_of
from tests.kit.evals import MadeUpRunner, plan_of
from tests.kit.reports import page_text
from tests.kit.runs import call
from tests.kit.suites import evaluate, write_files

HEAD = "---\nname: report\ndescription: Writes a report.\n---\n"
SKILL = f"{HEAD}# Report\n\n## Money\nRound every figure to pennies.\n\n## Tone <b>\nBe brief.\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Intro.\n\n# A\none\n```\n# code\n```\n\n## B\n### C\ntwo\n", [("Intro.", 5, 5), ("A", 7, 11), ("C", 14, 15)]),
        ("A\n===\none\n\nB\n---\ntwo", [("A", 5, 7), ("B", 9, 11)]),
        (
            "# Title\nFirst\nline.\n\n1. One\n   - in\n\n2. Two\n",
            [("First line.", 6, 7), ("1. One - in", 9, 10), ("2. Two", 12, 12)],
        ),
        ("", []),
    ],
)
def test_a_file_is_cut_at_its_headings_or_else_into_paragraphs_and_items(body, expected):
    sections = list(sections_of("SKILL.md", HEAD + body))
    assert [(section.heading, section.line, section.last_line) for section in sections] == expected
    for section in sections:
        assert section.cut_from(HEAD + body).startswith(HEAD)


def test_a_fall_by_chance_or_an_error_is_not_noticed_and_every_case_that_truly_fell_is_named():
    def score(trial):
        by_section = {"1": int(trial.number > 1), "3": int(trial.case.name == "2"), "5": None}
        return 0 if trial.case.name == "3" else by_section.get(trial.variant.name[-1], 1)

    whole, cases = SkillVersion(ORIGINAL, {"SKILL.md": "A\n\nB\n\nC"}), [row.case for row in plan_of(4).rows]
    versions = SimpleNamespace(original=whole, cases=cases, skill=SimpleNamespace(name="report"))
    ablation = ablate(versions, Experiment(MadeUpRunner(score), lambda case, version: case, 100))
    findings = [(section.noticed, section.cases) for section in ablation.sections]
    assert findings == [(False, []), (True, ["0", "1"]), (None, [])]
    assert ablation.failing == ["3"]


@pytest.mark.parametrize(
    ("named", "shown", "expected"),
    [
        ("cat refs/tax.md", "", ["refs/tax.md"]),
        ("cat refs/t*.md > outputs/all", "", ["refs/tax.md"]),
        ("cat $SKILL/refs/* | wc", "", ["refs/tax.md", "refs/vat.md"]),
        ("for file in (here / 'refs').iterdir():", "", ["refs/tax.md", "refs/vat.md"]),
        ("here.glob('**/*.md')", "", ["refs/tax.md", "refs/vat.md", "notes.md"]),
        ("grep -rh Rate .", "Rate: 20%", ["refs/vat.md"]),
        ("echo $((2 * 3)); ls *.csv", "# A", []),
    ],
)
def test_a_file_counts_as_read_also_through_a_glob_a_folder_or_its_short_lines(named, shown, expected):
    texts = {"refs/tax.md": "# A\nRound up.", "refs/vat.md": "# A\nRate: 20%", "notes.md": "# A\nBe brief."}
    assert files_reached(texts, named, shown) == expected


@pytest.fixture
def skill(askgate):
    turns = [
        call("Skill", skill="report"),
        {"if_read": "to pennies", "then": [{"say": "It is 1.50."}], "otherwise": [{"say": "It is 2."}]},
    ]
    case = {"prompt": "Add it up.", "model_script": "model.yaml", "assert": [{"transcript_contains": "1.50"}]}
    files = {"SKILL.md": SKILL, "notes.md": "Nobody reads this.\n", "evals/model.yaml": {"turns": turns}}
    return write_files(askgate.cwd / "report", files | {"evals/sum.scenario.yaml": case})


@pytest.mark.agent
def test_a_section_is_noticed_only_once_fresh_runs_confirm_the_fall(askgate, skill):
    def ablated(*flags):
        done = evaluate(askgate, "report", "--ablate", "--html", "page.html", *flags)
        sections = done.json["summary"]["sections"]
        return done, [(entry["file"], entry["heading"], entry["noticed"], entry["cases"]) for entry in sections]

    before, unread = identity_of(skill), ("notes.md", "Nobody reads this.", False, [])
    short, sections = ablated("--max-runs", 2)
    assert sections == [("SKILL.md", "Money", None, []), ("SKILL.md", "Tone <b>", None, []), unread]
    assert "2 not settled, after 2 runs" in short.stderr
    shown = "to pennies. a case fell, but too few runs to confirm it ## Tone <b> Be brief. not tried"
    assert shown in page_text(askgate.cwd / "page.html")

    whole, sections = ablated("--resume")
    assert sections == [("SKILL.md", "Money", True, ["sum"]), ("SKILL.md", "Tone <b>", False, []), unread]
    assert [result["runId"] for result in whole.json["results"][:2]] == [run["runId"] for run in short.json["results"]]
    assert len(whole.json["results"]) == 1 + 2 + 2 * 5
    page = page_text(askgate.cwd / "page.html")
    assert "to pennies. noticed by sum ## Tone <b> Be brief. no case noticed" in page
    assert "no case noticed: no run read the file" in page
    assert identity_of(skill) == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ablate", "--against", "without"], "--ablate does not go with --against"),
        (["--ablate", "--skill", "other"], "has no skill 'other'"),
        (["--ablate", "--runs", 3, "--max-runs", 2], "the whole skill alone takes 3 runs"),
        (["--max-runs", 5], "go with --ablate"),
    ],
)
def test_flags_that_could_not_work_are_refused_before_any_run(askgate, skill, flags, message):
    assert message in evaluate(askgate, "report", *flags, code=2).json["error"]["message"]
    assert not (askgate.cwd / "runs").exists()
