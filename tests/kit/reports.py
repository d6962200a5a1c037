"""Made-up runs and explorations of any size, and a browser to look at their pages."""

import html
import os
import re
import shutil
from contextlib import contextmanager
from itertools import product

import msgspec

from askgate.gates.types import Option, Question, QuestionGate
from askgate.gates.wire import gate_to_json
from askgate.harness import events
from askgate.harness.explore.tree import Exploration, Fork, Leaf
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.result import AssertionResult
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.verdict import Findings

_OFFLINE_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


def answered(number, question="Which format?", labels=("PDF", "HTML"), choice="PDF", received=None):
    """The events of one question, from its call to its result."""
    gate = QuestionGate(f"gate-{number}", (Question(question, "Format", tuple(map(Option, labels))),))
    call_id = f"call-{number}"
    return [
        events.ToolCalled(call_id, "AskUserQuestion", {}, questions=[question]),
        events.GateOpened(gate_to_json(gate), call_id),
        events.GateAnswered({"id": gate.id, "answers": {question: choice}}, "scripted"),
        events.ToolReturned(call_id, "", answers={question: received or choice}),
    ]


def whole_log(middle, name="report", run_id="run-1"):
    start = events.RunStarted(1, run_id, name, "claude", "/workspace", sandboxed=True, model="scripted")
    return [start, events.UserSaid("Write the report."), *middle, events.TurnEnded(True, "Done."), events.RunEnded()]


def stored_run(root, middle, name="report", fails=None):
    """The result of a run whose folder is made under `root`. `fails` is the evidence of a failed assertion."""
    folder = RunFolder.create(root, name)
    log = whole_log(middle, name, folder.run_id)
    folder.log.write_bytes(msgspec.json.Encoder().encode_lines(log))
    folder.workspace.mkdir()
    folder.write(folder.inputs, {})
    result = LogSummary(log).result(str(folder.path))
    outcome = "failed" if fails else "passed"
    result.add(
        Findings(assertions=[AssertionResult("file_exists: outputs/report.pdf", outcome, fails or "it is there")])
    )
    return result


def explored(root, questions, failing=()):
    """Every path through `questions`, a dict of labels by text. `failing` holds the paths that fail."""
    exploration = Exploration(1, "report", "all", "")
    for number, chosen in enumerate(product(*questions.values()), 1):
        path = [Fork(text, tuple(questions[text]), False, (one,)) for text, one in zip(questions, chosen, strict=True)]
        log = [e for n, fork in enumerate(path) for e in answered(n, fork.question, fork.labels, fork.chosen[0])]
        result = stored_run(root, log, fails="no such file" if chosen in failing else None)
        exploration.leaves.append(Leaf(f"leaf-{number}", path, "passed" if result.passed else "failed", result))
    return exploration


def page_text(path):
    body = path.read_text(encoding="utf-8").partition("<body>")[2].partition("<script>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


@contextmanager
def chromium(profile):
    from selenium import webdriver

    binary, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    assert binary and driver, "These tests need chromium and chromedriver."
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (*_OFFLINE_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def emulate(browser, scheme="light", width=1200, height=800):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
