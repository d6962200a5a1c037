"""Turning a run's answers into rules that give the same answers again."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from askgate.errors import AskgateError
from askgate.gates import types
from askgate.gates.patterns import escaped, exactly, input_text
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.rules import Rule, rules_from_flags
from askgate.harness.runs.delivery import Settled
from askgate.support.files import write_atomic

_IDENTIFYING_INPUTS = ("command", "url", "file_path", "notebook_path", "path", "skill", "host")
_MOST_FLAGS = 12


def pinned_rules(settled: Sequence[Settled], workspace: str) -> list[Rule]:
    """The most readable rules that repeat every answer which the permission policy did not give."""
    pinned = [one for one in settled if one.record.by != "policy"]
    for pattern in (str, exactly):
        rules = _without_repeats([rule for one in pinned for rule in _rules(one, pattern, workspace)])
        if len(rules) <= 100 and _repeats(rules, settled):  # The check is quadratic and only affects wording.
            return rules
    return _counted(settled, workspace)


def pin_arguments(settled: Sequence[Settled], workspace: str, policy_file: Path) -> list[str]:
    """`--answer` flags where they can say it all; otherwise a policy file is written."""
    rules = pinned_rules(settled, workspace)
    flags = [
        "{}={}".format(*(part.replace("=", "\\=") for part in (rule.when_question or "", label)))
        for rule in rules
        for label in (rule.choose if isinstance(rule.choose, list) else [rule.choose or rule.answer or ""])
    ]
    try:
        plain = len(flags) <= _MOST_FLAGS and all(flag.isprintable() for flag in flags)
        if plain and _repeats(rules_from_flags(flags), settled):
            return [part for flag in flags for part in ("--answer", flag)]
    except AskgateError:
        pass
    write_atomic(policy_file, dump_yaml({"version": 1, "answers": rules}))
    return ["--answer-policy", str(policy_file)]


def dump_yaml(data: object) -> str:
    """YAML in which every string reads back as that string."""
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_str(self, data: str) -> yaml.ScalarNode:
            plain = re.fullmatch(r"(?!(?i:null|true|false)$)[^\W\d][\w ./-]*", data)
            style = None if plain else "'" if data.isprintable() else '"'
            return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    Dumper.add_representer(str, Dumper.represent_str)
    return yaml.dump(msgspec.to_builtins(data), Dumper=Dumper, sort_keys=False, allow_unicode=True, width=1 << 20)


def _in_any_workspace(text: str, workspace: str) -> str:
    """A pattern for just this text, but for the workspace's path, which each run has anew."""
    root = str(Path(workspace).parent.parent)
    any_root = r"[\w./@-]*" if re.fullmatch(r"[\w./@-]*", root) else escaped(root)
    return exactly(text).replace(escaped(workspace), rf"{any_root}/[\w.@-]+/work")


def _rules(settled: Settled, pattern: Callable[[str], str], workspace: str) -> Iterator[Rule]:
    gate, reply = settled.gate, settled.record.reply
    match gate:
        case types.QuestionGate() if isinstance(settled.answer, types.QuestionAnswer):
            for question, picks in settled.answer.picks.items():
                texts = [pick.text for pick in picks]
                if any(pick.own_words for pick in picks):
                    yield Rule(when_question=pattern(question) or "^$", answer=", ".join(texts))
                else:
                    yield Rule(when_question=pattern(question) or "^$", choose=texts if texts[1:] else texts[0])
        case types.QuestionGate():
            yield Rule(when_question=pattern(gate.questions[0].text), end=True)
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
            yield Rule(when_dialog=pattern(gate.dialog_kind), behavior=behavior, choice=reply.get("choice"))
        case types.ElicitGate():
            yield Rule(when_elicit=pattern(gate.prompt) or "^$", action=reply["action"], content=reply.get("content"))


def _without_repeats(rules: list[Rule]) -> list[Rule]:
    return list({str(rule): rule for rule in rules}.values())


def _counted(settled: Sequence[Settled], workspace: str) -> list[Rule]:
    """Exact rules, with `nth` on those that match more than one gate."""
    rules = [(one, rule) for one in settled for rule in _rules(one, exactly, workspace)]
    totals = Counter(_condition(rule) for _, rule in rules)
    seen: Counter[str] = Counter()
    counted = []
    for one, rule in rules:
        seen[condition := _condition(rule)] += 1
        if one.record.by != "policy":
            counted.append(msgspec.structs.replace(rule, nth=seen[condition] if totals[condition] > 1 else None))
    return counted


def _condition(rule: Rule) -> str:
    return repr((rule.when_question, rule.when_tool, rule.when_input, rule.when_dialog, rule.when_elicit)).casefold()


def _repeats(rules: Sequence[Rule], settled: Sequence[Settled]) -> bool:
    rulebook = Rulebook(rules)
    try:
        for one in settled:
            decision = rulebook.decide(one.gate)
            if decision.answer != one.answer if decision else one.record.by != "policy":
                return False
    except AskgateError:
        return False
    return True
