from pathlib import Path
from uuid import uuid4

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from askgate.harness import events
from askgate.harness.explore.tree import LeftOut
from askgate.harness.report.html.comparison import comparison_svg, write_eval_page
from askgate.harness.report.html.pages import tree_svg, write_exploration, write_page, write_report
from askgate.harness.report.html.rendering import render
from askgate.harness.suites.summary import Evaluation
from askgate.sensor.audit.conversations import History
from askgate.sensor.audit.report import Report
from tests.kit import transcripts, wait_until
from tests.kit.evals import outcome_of, trial, with_load_error
from tests.kit.reports import answered, chromium, emulate, explored, stored_run

MARKUP = '"></title></pre><img src=x onerror=alert(1)><b id=made>{{7*7}}&amp;'
KINDS = ("run", "suite", "exploration", "audit", "eval")

# The lowest contrast ratio, as WCAG defines it, of any text on the page.
LOWEST_CONTRAST = """
const light = (color) => color.match(/[\\d.]+/g).slice(0, 3)
  .map((part) => (part / 255 <= 0.04045 ? part / 255 / 12.92 : ((part / 255 + 0.055) / 1.055) ** 2.4))
  .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
const ink = (element) => getComputedStyle(element)[element.matches("text") ? "fill" : "color"];
const behind = (element) => {
  const box = element.matches(".box text:not(.question)") && getComputedStyle(element.previousElementSibling).fill;
  const color = box && box !== "none" ? box : getComputedStyle(element).backgroundColor;
  return color === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : color;
};
return Math.min(...[...document.querySelectorAll("main :not(title)")]
  .filter((element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
  .map((element) => light(ink(element)) / light(behind(element)))
  .map((ratio) => Math.max(ratio, 1 / ratio)));
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def write_pages(folder, text):
    """Each kind of page, with `text` wherever someone else's words can go."""
    tool = [events.ToolCalled("1", text, {text: text}), events.ToolReturned("1", text, is_error=True)]
    log = [events.AgentSaid(text), *answered(1, text, (text, "Other"), text), *tool]
    run = stored_run(folder, log, text, fails=text)
    Path(run.out_dir, "work", text.replace("/", "")).write_text(text)
    write_report([run], folder / "run.html")
    others = [stored_run(folder, answered(1), name) for name in ("invoice", "slides")]
    write_report([run, *others], folder / "suite.html")
    exploration = explored(folder, {text: [text, "HTML"], "Tone?": ["Dry", "Warm"]}, [("HTML", "Dry")])
    exploration.left_out.append(LeftOut(exploration.leaves.pop().path, text))
    exploration.name, exploration.leaves[0].outcome = text, "cut"
    write_exploration(exploration, folder / "exploration.html")
    (folder / "tree.svg").write_text(tree_svg(exploration), encoding="utf-8")
    write_audit(folder, text)
    cases = {text: ([1, 0, None], [0]), "up": ([1] * 5, [0] * 5), "down": ([0], [1]), "alone": ([1], [])}
    outcome = with_load_error(outcome_of(cases, text, run=run, check=text), text)
    write_eval_page(Evaluation(outcome), folder / "eval.html")


def write_audit(folder, text):
    lines = [transcripts.user("Go."), transcripts.calls("Skill", skill=text)]
    lines += [*transcripts.answered(text, text), *transcripts.answered(text, text), *transcripts.timed_out("Tone?")]
    lines += [transcripts.says("Should I keep it? I'll go with yes. I assumed euros."), transcripts.edits()]
    history = History([transcripts.append(folder / f"{uuid4()}.jsonl", *lines)])
    write_page(folder / "audit.html", render("audit.html", report=Report(history)))


@pytest.fixture
def visit(browser, tmp_path):
    def open_page(name, text="report", **device):
        write_pages(tmp_path, text)
        emulate(browser, **device)
        browser.get("about:blank")
        browser.get_log("browser")
        browser.get((tmp_path / (name if "." in name else f"{name}.html")).as_uri())

    return open_page


def texts(browser, selector):
    return [found.text for found in browser.find_elements(By.CSS_SELECTOR, selector) if found.is_displayed()]


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def unfold(browser):
    browser.execute_script("document.querySelectorAll('details').forEach((part) => (part.open = true))")


@pytest.mark.parametrize("kind", [*KINDS, "tree.svg"])
def test_markup_stays_text_and_nothing_is_loaded(browser, visit, kind):
    visit(kind, MARKUP)
    assert not browser.find_elements(By.CSS_SELECTOR, "img, b, #made, parsererror")
    assert MARKUP in browser.execute_script("return document.querySelector('main, svg').textContent")
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []  # A breach of the page's own policy would be listed.


def test_a_run_shows_each_piece_of_text_as_it_was_written(browser, visit):
    visit("run", MARKUP)
    unfold(browser)
    for place in ("h1 > span", ".agent .words", ".asks", ".chosen span", ".call pre", ".files pre", ".assertions p"):
        assert texts(browser, place)[0] == MARKUP, place
    assert texts(browser, ".files code") == [MARKUP.replace("/", "")]
    assert texts(browser, ".gate .chip") == ["by rule", "✓ arrived"]


def test_the_policy_stops_a_script_that_is_not_the_pages_own(browser, visit, tmp_path):
    visit("run")
    page = tmp_path / "run.html"
    page.write_text(page.read_text().replace("<main>", "<main><script>document.title = 'ran'</script>"))
    browser.refresh()
    assert browser.title == "report: failed · askgate"


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("kind", KINDS)
def test_all_text_is_readable_in_light_and_dark(browser, visit, kind, scheme):
    visit(kind, scheme=scheme)
    red = browser.execute_script("return +getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (red > 128) == (scheme == "light")
    assert browser.execute_script(LOWEST_CONTRAST) >= 4.5


@pytest.mark.parametrize("kind", KINDS)
def test_a_phone_never_scrolls_sideways(browser, visit, kind):
    visit(kind, "W" * 200, width=340)
    unfold(browser)
    for place in ("", "#run-1", "#case-3"):
        browser.execute_script("location.hash = arguments[0]", place)
        assert (
            browser.execute_script("const page = document.documentElement; return page.scrollWidth - page.clientWidth")
            == 0
        )


def test_a_suite_is_filtered_and_opened_by_keyboard(browser, visit):
    visit("suite")
    press(browser, Keys.TAB, Keys.TAB, Keys.RIGHT)
    assert texts(browser, "tbody th") == ["report"]
    press(browser, Keys.RIGHT)
    assert texts(browser, "tbody th") == ["invoice", "slides"]
    ActionChains(browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
    press(browser, "SLI", Keys.ENTER)
    assert (texts(browser, "tbody th"), texts(browser, "#shown")) == (["slides"], ["1 of 3 shown"])
    press(browser, Keys.TAB, Keys.TAB, Keys.ENTER)
    wait_until(lambda: texts(browser, "h1 > span:first-child") == ["slides"], 10)
    press(browser, Keys.TAB, Keys.ENTER)
    wait_until(lambda: browser.switch_to.active_element.text == "slides", 10)
    assert texts(browser, "h1 > span:first-child") == ["2 of 3 runs passed"]


def test_an_eval_shows_its_verdict_at_once_and_the_run_that_shows_why_after_a_click(browser, tmp_path):
    def asked(variant, number, score):
        run = stored_run(tmp_path, answered(1, f"{variant} {number}?"))
        return trial("broke", variant, number, score, run=run)

    outcome = with_load_error(outcome_of({"steady": ([1] * 6, [1] * 5 + [None]), "broke": ([], [])}, "without"))
    outcome.results += [asked("candidate", n, score) for n, score in enumerate([1, 0, 0, 0, 0, 0, 0], 1)]
    outcome.results += [asked("baseline", n, score) for n, score in enumerate([0.5, 1, 1, 1, 1, 1, 1], 1)]
    write_eval_page(Evaluation(outcome), tmp_path / "eval.html")
    emulate(browser, width=1280, height=720)
    browser.get((tmp_path / "eval.html").as_uri())
    row = browser.find_element(By.CSS_SELECTOR, ".cases tbody tr")
    assert (texts(browser, "h1"), row.text.split()[0]) == (["Worse: -39 points"], "broke")
    assert row.rect["y"] + row.rect["height"] < 720
    dot, zero = (row.find_element(By.CSS_SELECTOR, part) for part in ("circle", ".zero"))
    assert dot.rect["x"] < zero.rect["x"] - 100

    ActionChains(browser).click(dot).perform()
    wait_until(lambda: texts(browser, ".asks") == ["baseline 2?", "candidate 2?"], 10)
    left, right = (side.rect for side in browser.find_elements(By.CSS_SELECTOR, "#case-1 .variant"))
    assert (left["y"], left["x"] + left["width"] < right["x"]) == (right["y"], True)
    browser.find_element(By.CSS_SELECTOR, "#case-1 .candidate label").click()
    assert texts(browser, ".asks") == ["baseline 2?", "candidate 1?"]
    press(browser, Keys.RIGHT, Keys.RIGHT)
    assert texts(browser, ".asks") == ["baseline 2?", "candidate 3?"]
    browser.back()
    wait_until(lambda: texts(browser, ".cases tbody a") == ["broke", "steady"], 10)
    browser.find_element(By.XPATH, "//label[input[@value='same']]").click()
    assert texts(browser, ".cases tbody a") == ["steady"]


@pytest.mark.parametrize("name", ["<b id=made>&amp;", "a long name of a case in plain words " * 3])
def test_the_picture_of_a_comparison_keeps_its_text_apart(browser, tmp_path, name):
    evaluation = Evaluation(outcome_of({name: ([1] * 5, [0] * 5)}, name))
    (tmp_path / "picture.svg").write_text(comparison_svg(evaluation), encoding="utf-8")
    browser.get((tmp_path / "picture.svg").as_uri())
    assert not browser.find_elements(By.CSS_SELECTOR, "#made, parsererror")
    _, against, case, scores, *_ = browser.find_elements(By.CSS_SELECTOR, "text")
    assert case.text.startswith(name[:16])
    assert case.rect["x"] + case.rect["width"] < scores.rect["x"]
    assert against.rect["x"] + against.rect["width"] < 720


def test_the_last_gate_of_a_long_run_can_be_read(browser, tmp_path):
    log = [event for number in range(1, 1001) for event in answered(number, f"Question {number}?")]
    write_report([stored_run(tmp_path, log)], tmp_path / "long.html")
    browser.get((tmp_path / "long.html").as_uri())
    *others, last = browser.find_elements(By.CSS_SELECTOR, ".gate .asks")
    browser.execute_script("arguments[0].scrollIntoView()", last)
    wait_until(
        lambda: browser.execute_script("return arguments[0].checkVisibility({contentVisibilityAuto: true})", last)
    )
    assert (len(others), last.text) == (999, "Question 1000?")


def test_an_audit_shows_what_needs_attention_and_unfolds_the_answers_by_keyboard(browser, visit):
    visit("audit")
    assert texts(browser, "h1") == ["4 questions and 1 assumption in 1 conversation"]
    assert sorted(texts(browser, "li .chip")) == ["2 times", "in prose", "timed out", "went on"]
    assert texts(browser, "li code") == ["claude --resume s1"] * 3
    press(browser, Keys.TAB * 6, Keys.ENTER)
    assert texts(browser, "li .chip").count("answered") == 2


def test_a_call_unfolds_by_keyboard(browser, visit):
    visit("run")
    assert texts(browser, ".call pre") == []
    press(browser, Keys.TAB, Keys.ENTER)
    assert texts(browser, ".call pre") == ["report", "report"]


def test_a_leaf_of_the_tree_opens_its_run_by_keyboard(browser, visit):
    visit("exploration")
    press(browser, Keys.TAB * 4, Keys.ENTER)
    wait_until(lambda: texts(browser, "h1 > span:first-child") == ["HTML › Dry"], 10)
    assert "no such file" in texts(browser, ".failures")[0]


@pytest.mark.parametrize("label", ["WWW MMM " * 9, "A long label in plain words, " * 3, "報告書" * 12, "ЩЖШ щжш " * 9])
def test_labels_stay_inside_their_boxes(browser, visit, label):
    visit("tree.svg", label)
    room = "(box) => box.getBBox().width - box.nextElementSibling.getBBox().width"
    assert min(browser.execute_script(f"return [...document.querySelectorAll('.box rect')].map({room})")) >= 12
