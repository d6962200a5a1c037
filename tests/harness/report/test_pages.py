"""What the pages hold. How they look and behave is tested in browser/."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate.harness import events
from askgate.harness.checks.evidence import Evidence
from askgate.harness.explore.tree import Exploration, Fork, Leaf, LeftOut
from askgate.harness.report.html.drawing import draw_tree
from askgate.harness.report.html.pages import tree_svg, write_exploration, write_report
from askgate.harness.runs.summary import LogSummary
from tests.kit.reports import answered, explored, page_text, stored_run, whole_log

RESULT = LogSummary(whole_log([])).result(None)


@pytest.fixture
def shown(tmp_path):
    def show(*results, **options):
        write_report(results, tmp_path / "page.html", **options)
        return page_text(tmp_path / "page.html")

    return show


def test_an_answer_that_did_not_arrive_shows_what_the_agent_got(shown, tmp_path):
    text = shown(stored_run(tmp_path, answered(1, received="HTML")))
    assert re.search(r'by rule ✗ did not arrive .* PDF \(chosen\) HTML The agent got \{ "Which format\?": "HTML"', text)


def test_an_answer_shows_its_pinned_wording_and_its_facts(shown, tmp_path):
    log = answered(1)
    grounds = {"reworded": {"Which format?": "What <b>format</b>?"}, "facts": {"Which format?": ["paper", "size"]}}
    log[2] = events.GateAnswered(log[2].reply, "user", improvised=True, **grounds)
    assert re.search(
        "improvised .* Pinned as: What <b>format</b>. Facts: paper, size", shown(stored_run(tmp_path, log))
    )
    assert not re.search("improvised|Pinned as|Facts:", shown(stored_run(tmp_path, answered(1))))


def test_a_gate_without_an_answer_shows_no_choice(shown, tmp_path):
    log = [*answered(1)[:2], events.GateWithdrawn("gate-1"), *answered(2)[:2]]
    text = shown(stored_run(tmp_path, log))
    assert re.search("withdrawn by the agent .* ✗ unanswered", text)
    assert "(chosen)" not in text


def test_a_question_that_never_reached_askgate_stays_in_the_timeline(shown, tmp_path):
    called, _, _, returned = answered(1)
    assert "AskUserQuestion" in shown(stored_run(tmp_path, [called, returned]))
    assert "AskUserQuestion" not in shown(stored_run(tmp_path, answered(1)))


def test_a_result_without_a_folder_takes_its_events_from_the_caller(shown):
    log = whole_log([events.AgentSaid("Let me think.")])
    assert "Let me think." in shown(RESULT, replays={RESULT.run_id: Evidence(events=log)})
    assert "log is not at hand" in shown(RESULT)


def test_a_run_whose_folder_is_gone_still_shows_its_answers(shown, tmp_path):
    result = stored_run(tmp_path, answered(1))
    shutil.rmtree(result.out_dir)
    text = shown(result)
    assert "cannot read" in text
    assert "Which format? → PDF by rule" in text
    assert "made no files" not in text


def test_files_are_previewed_but_links_are_not_followed(shown, tmp_path):
    result = stored_run(tmp_path, [])
    work = Path(result.out_dir, "work")
    (tmp_path / "private").write_text("not for the page")
    (work / "link").symlink_to(tmp_path / "private")
    (work / "long.txt").write_text("a" + "é" * 9000)
    (work / "blob").write_bytes(b"\0\1")
    (work / "dot.gif").write_bytes(b"GIF89a")
    Path(result.out_dir, "inputs.json").write_text('{"blob": "0", "old.txt": "0"}')
    text = shown(result)
    assert "not for the page" not in text
    assert all(part in text for part in ("link to", "2001 more bytes", "binary · 2 Bytes changed", "old.txt deleted"))
    assert 'src="data:image/gif;base64,R0lGODlh"' in (tmp_path / "page.html").read_text()


def test_a_huge_tool_result_is_cut_and_says_so(shown, tmp_path):
    log = [events.ToolCalled("1", "Bash", {"command": "yes"}), events.ToolReturned("1", "y" * 1_020_000)]
    assert "1000000 more characters not shown" in shown(stored_run(tmp_path, log))
    assert (tmp_path / "page.html").stat().st_size < 60_000


def test_no_runs_and_no_leaves_still_make_a_page(shown, tmp_path):
    assert "0 of 0 runs passed" in shown()
    write_exploration(Exploration(1, "report", "each", ""), tmp_path / "page.html")
    assert "Paths passed 0 of 0" in page_text(tmp_path / "page.html")


def test_the_tree_marks_the_failing_path_and_no_other(tmp_path):
    exploration = explored(tmp_path, {"Format?": ["PDF", "HTML"], "Tone?": ["Dry", "Warm"]}, [("HTML", "Dry")])
    exploration.left_out.append(LeftOut(exploration.leaves.pop(0).path, "the budget"))
    drawing = draw_tree(exploration)
    assert sorted(box.text.full for box in drawing.boxes if box.state == "fails") == ["Dry", "HTML"]
    assert [(ending.text.full, ending.number) for ending in drawing.endings] == [
        ("not tried: the budget", None),
        ("passed", 1),
        ("failed: file_exists: outputs/report.pdf", 2),
        ("passed", 3),
    ]


def test_a_cut_leaf_names_the_limit_that_cut_it(tmp_path):
    exploration = explored(tmp_path, {"Format?": ["PDF"]})
    exploration.leaves[0].outcome = "cut"
    exploration.leaves[0].result.fail("cut", "cut off by the exploration's budget")
    assert draw_tree(exploration).endings[0].text.full == "cut off by the exploration's budget"


def test_a_large_tree_folds_only_the_branches_that_pass_throughout(tmp_path):
    exploration = explored(tmp_path, {f"Q{number}?": "ab" for number in range(5)}, [tuple("bbbbb")])
    exploration.left_out.append(LeftOut(exploration.leaves.pop(24).path, "the budget"))
    assert [ending.text.full.partition(":")[0] for ending in draw_tree(exploration, fold=True).endings] == [
        *("16 paths from here, all passed", "8 paths from here, all passed", "not tried", "passed"),
        *("2 paths from here, all passed", "2 paths from here, all passed", "passed", "failed"),
    ]
    write_exploration(exploration, tmp_path / "page.html")
    assert re.search("16 paths from here.* Show all 31 paths", page_text(tmp_path / "page.html"))


def _exploration(paths, labels, question="Which?"):
    forks = [[Fork(question, labels, False, (label,)) for label in path] for path in paths]
    return Exploration(1, question, "all", "", [Leaf("leaf", path, "passed", RESULT) for path in forks])


@given(st.text(st.characters() | st.sampled_from('<&"\ufffe\ud800\0'), max_size=60))
def test_any_text_leaves_the_picture_well_formed(text):
    picture = ElementTree.fromstring(tree_svg(_exploration([[text]], (text,), text)).encode())
    names = {element.tag.partition("}")[2] for element in picture.iter()}
    assert names == {"svg", "style", "rect", "path", "g", "text", "title", "circle"}


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=4).map(tuple), max_size=24, unique=True))
def test_nothing_in_a_tree_overlaps_or_leaves_the_picture(paths):
    drawing = draw_tree(_exploration(paths, ("a", "b", "c")))
    areas = [(box.x, box.x + box.width, box.y - 13, box.y + 13) for box in drawing.boxes]
    areas += [(box.x, box.x + box.question.width, box.y - 31, box.y - 19) for box in drawing.boxes if box.question]
    areas += [(end.x, end.x + 27 + end.text.width, end.y - 10, end.y + 10) for end in drawing.endings]
    assert len(drawing.endings) == len(paths)
    for index, (left, right, top, bottom) in enumerate(areas):
        assert 0 < left < right < drawing.width and 0 < top < bottom < drawing.height
        assert not any(left < a[1] and a[0] < right and top < a[3] and a[2] < bottom for a in areas[:index])
