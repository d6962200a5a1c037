"""Turning a run's answers into rules that give the same answers again."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from askgate.errors import AskgateError
from askgate.gates import types
from askgate.gates.labels import fold
from askgate.gates.patterns import escaped, exactly, input_text
from askgate.harness.deciders.pinned import portable
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.rules import LabelPattern, Pin, Rule, rules_from_flags
from askgate.harness.runs.delivery import Settled
from askgate.support.files import write_atomic

_IDENTIFYING_INPUTS = ("command", "url", "file_path", "notebook_path", "path", "skill", "host")
_MOST_FLAGS = 12


def pinned_rules(settled: Sequence[Settled], workspace: str) -> list[Rule]:
    """Rules that repeat every answer which the permission policy did not give. Questions get pins."""
    rules = _without_repeats([rule for decided in _chosen(settled) for rule in _rules(decided, workspace)])
    # Skipped for many rules: the check is quadratic, and only saves some of them an `nth`.
    return rules if len(rules) <= 100 and _give_same_answers(rules, settled) else _counted(settled, workspace)


def pin_rule(question: types.Question, picks: Sequence[types.Pick]) -> Rule:
    """A pin that gives these picks again."""
    pinned = portable(question)
    if any(pick.own_words for pick in picks):
        return Rule(pin=Pin.of(pinned), answer=", ".join(pick.text for pick in picks))
    labels: list[str | LabelPattern] = [pinned.labels[question.labels.index(pick.text)] for pick in picks]
    return Rule(pin=Pin.of(pinned), choose=labels if labels[1:] else labels[0])


def pin_arguments(settled: Sequence[Settled], workspace: str, policy_file: Path) -> list[str]:
    """The arguments that give these answers again: `--answer` flags, or else a policy file, which it writes."""
    rules = pinned_rules(settled, workspace)
    flags = [
        "{}={}".format(*(part.replace("=", "\\=") for part in (_pattern(rule.pin.question), str(label))))
        for rule in rules
        if rule.pin
        for label in rule.choices or [rule.answer or ""]
    ]
    try:
        plain = len(flags) <= _MOST_FLAGS and all(flag.isprintable() for flag in flags)
        if plain and _give_same_answers(rules_from_flags(flags), settled):
            return [part for flag in flags for part in ("--answer", flag)]
    except AskgateError:
        pass
    from askgate.support.yaml_types import dump_yaml

    write_atomic(policy_file, dump_yaml({"version": 1, "answers": rules}), mode=0o600)
    return ["--answer-policy", str(policy_file)]


def _in_any_workspace(text: str, workspace: str) -> str:
    """A pattern for exactly this text, except that it takes any run's workspace in place of this one."""
    root = str(Path(workspace).parent.parent)
    any_root = r"[\w./@-]*" if re.fullmatch(r"[\w./@-]*", root) else escaped(root)
    return exactly(text).replace(escaped(workspace), rf"{any_root}/[\w.@-]+/work")


def _pattern(text: str) -> str:
    """Plain words of some length serve as a pattern unchanged. Other text is escaped and anchored."""
    return text if re.fullmatch(r"[\w ,':-]{8,}[?.]?", text) else exactly(text)


def _chosen(settled: Sequence[Settled]) -> list[Settled]:
    return [decided for decided in settled if decided.record.by != "policy"]


def _rules(settled: Settled, workspace: str) -> Iterator[Rule]:
    gate, reply = settled.gate, settled.record.reply
    match gate:
        case types.QuestionGate() if isinstance(settled.answer, types.QuestionAnswer):
            yield from (pin_rule(question, settled.answer.picks[question.text]) for question in gate.questions)
        case types.QuestionGate():
            yield Rule(pin=Pin.of(portable(gate.questions[0])), end=True)
        case types.PermissionGate():
            # Always exact: a looser pattern would allow more than was allowed.
            named = [name for name in _IDENTIFYING_INPUTS if name in gate.input]
            inputs = {name: _in_any_workspace(input_text(gate.input[name]), workspace) for name in named}
            yield Rule(
                when_tool=gate.tool,
                when_input=inputs or None,
                decide="allow" if reply["behavior"] == "allow" else "deny",
                grant=reply.get("grant"),
                message=reply.get("message"),
                updated_input=reply.get("updatedInput"),
            )
        case types.DialogGate():
            behavior: Literal["ok", "cancelled"] = "ok" if reply["behavior"] == "ok" else "cancelled"
            yield Rule(when_dialog=exactly(gate.dialog_kind), behavior=behavior, choice=reply.get("choice"))
        case types.ElicitGate():
            yield Rule(when_elicit=exactly(gate.prompt), action=reply["action"], content=reply.get("content"))


def _without_repeats(rules: list[Rule]) -> list[Rule]:
    return list({repr(rule): rule for rule in rules}.values())


def _counted(settled: Sequence[Settled], workspace: str) -> list[Rule]:
    """The rules, with `nth` on those that match more than one gate."""
    rules = [(decided, rule) for decided in settled for rule in _rules(decided, workspace)]
    totals = Counter(key for _, rule in rules for key in _counted_in(rule))
    seen: Counter[object] = Counter()
    counted = []
    for decided, rule in rules:
        seen.update(_counted_in(rule))
        if decided.record.by != "policy":
            nth, total = (sum(tally[key] for key in _matched_by(rule)) for tally in (seen, totals))
            counted.append(msgspec.structs.replace(rule, nth=nth if total > 1 else None))
    return counted


def _counted_in(rule: Rule) -> list[object]:
    """The tallies that the gate behind this rule adds to."""
    if rule.pin is None:
        return [rule.condition.casefold()]
    text = " ".join(fold(rule.pin.question).split())
    return [(text, None), (text, fold(rule.pin.header))]


def _matched_by(rule: Rule) -> list[object]:
    """The tallies of the gates that this rule matches. A missing header goes with any."""
    if rule.pin is None or not rule.pin.header:
        return _counted_in(rule)[:1]
    return [_counted_in(rule)[1], (" ".join(fold(rule.pin.question).split()), "")]


def _give_same_answers(rules: Sequence[Rule], settled: Sequence[Settled]) -> bool:
    rulebook = Rulebook(rules)
    try:
        for decided in settled:
            decision = rulebook.decide(decided.gate)
            is_same = decision.answer == decided.answer if decision else decided.record.by == "policy"
            if not is_same:
                return False
    except AskgateError:
        return False
    return True
