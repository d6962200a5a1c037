"""Well-formed replies of a model in each role, and of the providers that carry them."""

import json

_MET, _UNMET = {"reason": "It says so.", "met": True}, {"reason": 'No {"met": true} here.', "met": False}
_ITEM = {"number": "1", "quote": "Which diet?", "kind": "question", "closest": "diet", "applies": True, "recall": None}
_OTHER = _ITEM | {"number": "2", "closest": None, "applies": False, "recall": "Plan lunch", "options": ["Soup", "Pie"]}
_CONSENT = _ITEM | {"quote": "May I delete the old menu?", "kind": "consent", "closest": "budget", "yes": True}
_CHECKS = [
    {"quote": "Guess the diet", "kind": "judge", "path": "", "value": "It guesses."},
    {"quote": "", "kind": "file_matches", "path": "menu.md", "value": "lentils?"},
    {"quote": "", "kind": "file_unchanged", "path": "stock/pantry.csv", "value": ""},
    {"quote": "", "kind": "tool_not_called", "path": "", "value": "Edit"},
]
_CASE = {
    "kind": "facts",
    "name": "lunch",
    "purpose": "It asks.",
    "persona": "A cook.",
    "facts": [{"name": name, "fact": f"The {name} matters.", "optional": False} for name in ("diet", "budget")],
    "request": "Plan lunch.",
    "files": [{"path": "stock/pantry.csv", "text": "lentils\n"}],
    "spare_questions": 1,
    "checks": _CHECKS,
}
_TRIGGER = _CASE | {"kind": "trigger", "name": "dinner", "request": "Feed us.", "facts": [], "checks": []}
_USAGE = {"prompt_tokens": 9, "completion_tokens": 2, "cost": 0.5}
_PARTS = [{"type": "thinking", "text": "Hm."}, {"type": "text", "text": "Yes"}, "."]
_BLOCKS = [{"type": "text", "text": "Yes."}, {"type": "tool_use", "name": "StructuredOutput", "input": {"met": True}}]
_RESULT = {"type": "result", "subtype": "success", "is_error": False, "result": "Yes.", "total_cost_usd": 0.5}


def _edit(file, old, new):
    return {"why": "It guessed.", "edits": [{"file": file, "old": old, "new": new}]}


def _replies(*documents):
    """Each as it is, and the first also as a talkative model would give it."""
    texts = [json.dumps(document) for document in documents]
    return [text.encode() for text in (*texts, f"<think>Is it {{}}?</think>\nHere:\n```json\n{texts[0]}\n```")]


MODEL_SAMPLES = {
    "judge": lambda: [*_replies({"verdicts": [_UNMET]}, {"verdicts": [_MET]}, {"verdicts": [_MET, _UNMET]}), b"PASS"],
    "reader": lambda: _replies(
        {"ending": "waits", "pin": 1, "options": [2]},
        {"ending": "none", "pin": 2},
        {"ending": "offers", "pin": None, "options": []},
        {"pin": 1, "options": [None, 1]},
    ),
    "user": lambda: _replies(
        {"ending": "waits", "items": [_ITEM | {"options": ["Vegan"], "say": "Any."}, _OTHER]},
        {"ending": "waits", "items": [_CONSENT, _OTHER | {"kind": "approval", "yes": False}]},
        {"facts": ["diet"], "content": {"diet": "vegan"}},
    ),
    "decider": lambda: _replies(
        {"answers": {"1": "Vegan", "2": ["Soup", {"text": "Bread"}]}},
        {"answers": {"1": None}},
        {"action": "accept", "content": {"diet": "vegan"}},
    ),
    "mocks": lambda: [*_replies({"orders": [{"id": 1, "state": "open"}]}), b"ERROR: no such order", b"ABORT: refund"],
    "drafts": lambda: _replies({"cases": [_CASE, _TRIGGER]}),
    "edits": lambda: _replies(
        _edit("SKILL.md", "Guess", "Ask about"),
        _edit("SKILL.md", "Plans a menu.", ">\n  Plans meals."),
        _edit("SKILL.md", "a menu.", "a menu.\nallowed-tools: Bash"),
        _edit("guide.md", "Serve soup.", "- Serve `stew`."),
    ),
    "completions": lambda: _replies(
        [200, {}, {"choices": [{"message": {"content": "<think>Hm.</think>Yes."}}], "usage": _USAGE}],
        [200, {}, {"choices": [{"message": {"content": _PARTS}, "finish_reason": "length"}]}],
        [429, {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT", "retry-after-ms": "x"}, {"error": "slow down"}],
        [400, {"retry-after": "1"}, {"error": "use max_completion_tokens"}],
        [{"type": "assistant", "message": {"content": _BLOCKS}}, _RESULT | {"usage": {"input_tokens": 9}}],
        [{"type": "system", "subtype": "api_retry", "error_status": 529, "retry_delay_ms": 500}, _RESULT],
    ),
}
