import html
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from askgate.harness.report.evals import eval_text, points
from askgate.harness.report.formats import Reports
from askgate.harness.report.html.comparison import comparison_svg
from askgate.harness.snapshots import Snapshot
from askgate.harness.suites.summary import Evaluation
from tests.kit import ROOT
from tests.kit.evals import outcome_of, with_load_error
from tests.kit.reports import answered, page_text, stored_run

CASES = {"steady": ([1] * 5, [1] * 5), "wobbly": ([1, 1, 1, 0, 0], [0.5] * 5), "mended": ([1] * 5, [0] * 5)}
MARKUP = r"</code><img src=x> \| `a` *b* _c_ [d](e) ~~f~~ &amp; $g$ https://example.org @h"


def write_all(folder, outcome, **options):
    evaluation = Evaluation(outcome, **options)
    Reports(folder / "junit.xml", folder / "page.html", folder / "summary.md").write(evaluation)
    return {
        "text": eval_text(evaluation),
        "page": page_text(folder / "page.html"),
        "markdown": (folder / "summary.md").read_text(encoding="utf-8"),
        "junit": "".join(ElementTree.parse(folder / "junit.xml").getroot().itertext()),
    }


def rendered(markdown):
    return MarkdownIt().enable(["table", "strikethrough"]).render(markdown)


def test_each_report_leads_with_the_verdict_and_then_the_largest_change(tmp_path):
    for name, text in write_all(tmp_path, outcome_of(CASES, "without")).items():
        assert "Better: +37 points" in text[:100], name
        after_findings = text.partition("Cases, the largest")[2] or text
        assert after_findings.index("mended") < after_findings.index("wobbly") < after_findings.index("steady"), name
        for part in ("pass^5", "wobbly (3/5 passed)", "steady: has a total", "1 case scored below the threshold"):
            assert part in text, name


@pytest.mark.parametrize(
    ("cases", "words"),
    [
        ({"a": ([1] * 3, [0] * 3)}, "About 5 runs of each case and variant would settle it."),
        ({"a": ([1] * 5, [1] * 5)}, "would settle whether they differ by 10 points."),
        ({"a": ([1], []), "b": ([0], []), "c": ([None], [])}, "1 of 3 cases passed"),
        ({"a": ([1], [None])}, "nothing is compared"),
        ({}, "there is no case to run"),
    ],
)
def test_what_a_report_says_without_a_clear_verdict(tmp_path, cases, words):
    reports = write_all(tmp_path, outcome_of(cases))
    assert all(words in reports[name] for name in ("text", "page", "markdown"))


@pytest.mark.parametrize("model", ["scripted", "live"])
def test_a_report_says_if_the_model_was_scripted(tmp_path, model):
    reports = write_all(tmp_path, outcome_of(CASES, model=model))
    assert {"The model was scripted." in text for text in reports.values()} == {model == "scripted"}


def test_the_pages_filter_goes_by_the_threshold(tmp_path):
    page = write_all(tmp_path, outcome_of({"a": ([1, 0], []), "b": ([0], [])}), threshold=0.5)["page"]
    assert ("1 of 2 cases passed" in page, "all 2 failed 1 passed 1" in page) == (True, True)


@pytest.mark.parametrize(("runs", "warns"), [(3, True), (4, False)])
def test_a_report_says_if_too_few_runs_could_never_fail_as_worse(runs, warns):
    evaluation = Evaluation(outcome_of({"a": ([1] * runs, [1] * runs), "new": ([1], [])}), fail_if_worse=True)
    assert ("Raise --runs" in eval_text(evaluation), not evaluation.passed) == (warns, warns)


def test_a_small_difference_is_not_shown_as_none():
    assert list(map(points, (0, 0.0004, -0.004, 0.316))) == ["0", "+0.04", "-0.4", "+32"]


@pytest.mark.parametrize(
    ("cases", "options", "problems"),
    [
        ({"a": ([1], [0])}, {}, []),
        ({"a": ([1, 0], [0])}, {}, [("a (candidate 2)", "failure")]),
        ({"a": ([1, 0], [0])}, {"threshold": 0.5}, []),
        ({"a": ([1], [None])}, {}, [("a (baseline 1)", "error")]),
        ({"a": ([0] * 5, [1] * 5)}, {"fail_if_worse": True}, [("comparison with the baseline", "failure")]),
    ],
)
def test_junit_fails_for_what_fails_the_command(tmp_path, cases, options, problems):
    write_all(tmp_path, outcome_of(cases), **options)
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert [(case.get("name"), case[0].tag) for case in root.iter("testcase") if len(case) > 1] == problems
    assert int(root.get("failures")) + int(root.get("errors")) == len(problems)


def test_a_suites_text_stays_text(tmp_path):
    name = f"{MARKUP}\x1b[2J\n# x"
    outcome = with_load_error(outcome_of({name: ([1, 0, None], [0])}, name, check=name), name)
    reports = write_all(tmp_path, outcome)
    assert not any("\x1b" in text for text in reports.values())
    page = rendered(reports["markdown"])
    assert not any(tag in page for tag in ("<img", "<em", "<a ", "<s>", "<h1"))
    assert page.count(f"<td><code>{html.escape(MARKUP)}") == 6
    assert not any(part in reports["markdown"] for part in ("@h", "://", "$g"))


def test_no_report_makes_a_cassette_stale(tmp_path):
    write_all(tmp_path, outcome_of(CASES))
    (tmp_path / "picture.svg").write_text(comparison_svg(Evaluation(outcome_of(CASES))), encoding="utf-8")
    (tmp_path / "notes.md").write_text("## Better")
    tree = Snapshot(tmp_path, follow_links=False)
    assert [name for name in tree.names if tree.digest(name) and "/" not in name] == ["notes.md"]


def test_one_long_run_leaves_room_for_the_others(tmp_path):
    log = [event for number in range(100) for event in answered(number, f"Question {number}? {'x' * 15_000}")]
    page = write_all(tmp_path, outcome_of({"a": ([1], [0])}, run=stored_run(tmp_path, log)))["page"]
    assert (page.count("only its end is shown"), page.count("Question 99?"), page.count("Question 1?")) == (2, 2, 0)


@pytest.mark.slow
def test_the_reports_of_a_large_eval_stay_small(tmp_path):
    reports = write_all(tmp_path, outcome_of({f"case {n}": ([1, 0] * 5, [0] * 10) for n in range(1000)}, "without"))
    assert len(reports["text"].splitlines()) < 100
    assert len(reports["markdown"]) < 65_536
    assert (tmp_path / "page.html").stat().st_size < 15_000_000
    assert "case 999" in reports["page"]


def test_replay_writes_markdown_that_leaves_its_cassettes_fresh(askgate):
    askgate.cwd = shutil.copytree(ROOT / "tests/fixtures/formats/harness-2", askgate.cwd / "copy")
    askgate("replay", "cassettes", "--strict", "--markdown", "summary.md")
    assert "## ✓ 1 of 1 run passed" in (askgate.cwd / "summary.md").read_text(encoding="utf-8")
    with (askgate.cwd / "total.scenario.yaml").open("a") as scenario:
        scenario.write("  - transcript_contains: <b>never</b>\n")
    askgate("replay", "cassettes", "--markdown", "summary.md", code=1)
    page = rendered((askgate.cwd / "summary.md").read_text(encoding="utf-8"))
    assert "✗ 0 of 1 run passed" in page
    assert "&lt;b&gt;never" in page
