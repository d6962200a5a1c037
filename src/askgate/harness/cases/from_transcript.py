"""From the user's side of a real conversation to a scenario that repeats it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import msgspec

from askgate.gates.types import Option, Question, picks_in
from askgate.harness.cases.interview import NOTICE, Exchange, interview_in
from askgate.harness.cases.scenario import Scenario, as_checks
from askgate.harness.checks.assertion import Assertion
from askgate.harness.rules import Rule
from askgate.harness.runs.pins import pin_rule
from askgate.harness.spec import RunSpec
from askgate.support.redaction import Redactor, secrets_in_data
from askgate.support.text import one_line, well_formed


class UserSide(Protocol):
    host: str
    folder: str
    skills: list[str]
    messages: list[str]
    answers: list[tuple[Question, str]]


def cleaner(dialogue: UserSide, redactor: Redactor) -> Callable[[str], str]:
    """A function that rids a text of secrets, and of paths that would lead a run to the real project."""

    def clean(text: str) -> str:
        text = redactor.redact(well_formed(text))
        for folder, short in ((dialogue.folder, "."), (str(Path.home()), "~")):
            text = text.replace(f"{folder}/", f"{short}/") if folder.count("/") > 1 else text
        return text

    answers = [{asked.text: given if given in asked.labels else {"text": given}} for asked, given in dialogue.answers]
    redactor.add(secrets_in_data([dialogue.messages, answers]))
    return clean


def scenario_from(dialogue: UserSide, name: str, redactor: Redactor) -> Scenario:
    clean = cleaner(dialogue, redactor)
    prompt, *follow_ups = map(clean, dialogue.messages)
    answers = [(_cleaned(question, clean), clean(answer)) for question, answer in dialogue.answers]
    given = [(question, answer) for question, answer in answers if answer]
    in_prose = [
        Exchange(question.text, answer) for question, answer in given if not (question.options or question.header)
    ]
    user, covered = interview_in(in_prose, prompt)
    rules = _pins([(question, answer) for question, answer in given if (question.text, answer) not in covered])
    pinned = {question.text for question, answer in answers if answer}
    notices = [
        *(
            f"the conversation used the skill {skill}: add its folder to `session.skills.local`"
            for skill in dialogue.skills
        ),
        *(f"no pin, since it got no answer: {one_line(left.text)}" for left, _ in answers if left.text not in pinned),
        *([NOTICE] if user else []),
    ]
    spec = RunSpec(name=name, prompt=prompt, follow_ups=follow_ups, rules=rules, agent=dialogue.host, user=user)
    return Scenario(spec=spec, checks=as_checks([Assertion("result", "success")]), notices=list(dict.fromkeys(notices)))


def _cleaned(question: Question, clean: Callable[[str], str]) -> Question:
    options = tuple(Option(clean(label)) for label in question.labels)
    return question._replace(text=clean(question.text), header=clean(question.header), options=options)


def _pins(answers: Sequence[tuple[Question, str]]) -> list[Rule]:
    """A question that got different answers has a pin for each time that it was asked."""
    given = defaultdict(set)
    for question, answer in answers:
        given[question.text, question.header].add(answer)
    times: Counter[tuple[str, str]] = Counter()
    rules = []
    for question, answer in answers:
        times[key := (question.text, question.header)] += 1
        rule = pin_rule(question, picks_in(question, answer))
        if len(given[key]) > 1:
            rules.append(msgspec.structs.replace(rule, nth=times[key]))
        elif times[key] == 1:
            rules.append(rule)
    return rules
