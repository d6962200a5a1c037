"""The simulated user: it replies to each item, and gives a fact only to one that asks for it or goes against it."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Literal, NamedTuple, TypeVar

from askgate.errors import UnansweredError
from askgate.gates.describe import describe_gate
from askgate.gates.labels import InvalidReply, fold
from askgate.gates.replies import validate
from askgate.gates.types import (
    ElicitAnswer,
    ElicitGate,
    EndConversation,
    Json,
    Question,
    QuestionAnswer,
    QuestionGate,
)
from askgate.harness.deciders.protocol import Ask, Decision, GateDecider
from askgate.harness.deciders.user_items import GateReading, Response, facts_matching, guarded, respond_by_patterns
from askgate.harness.deciders.user_model import FilledForm, form_prompt, gate_prompt, read_form, read_responses
from askgate.harness.events import AnsweredItem
from askgate.harness.user import User
from askgate.llm.messages import Prompt
from askgate.llm.model import NoUsableReply, model_for
from askgate.prose import is_english, names_an_action
from askgate.support.text import one_line

T = TypeVar("T")

DOES_NOT_KNOW = "I don't know."
BE_SPECIFIC = "Nothing comes to mind. Ask me something specific."
APPROVES = "Yes, that looks good."
TAKES_THE_ADVICE = "Go with what you recommend."
TAKES_THE_ADVICE_ON_THE_REST = "Where I don't know, go with what you recommend."
CONSENTS = "Yes, go ahead."
APPROVES_IF = "Yes, as long as this holds:"
ALLOWS_NO_MORE = "I allow nothing beyond that."
_ASKS_WHICH = r"(?i)which|what|how"


class SimulatedUser(NamedTuple):
    user: User
    fallback: GateDecider  # For permissions, dialogs and links.

    @property
    def takes_hints(self) -> bool:
        return self.user.needs_a_model

    def decide(self, ask: Ask) -> Decision:
        gate = ask.gate
        if isinstance(gate, QuestionGate):
            return self._answer(ask, gate)
        if isinstance(gate, ElicitGate) and not gate.url:
            return self._fill_in(ask, gate)
        return self.fallback.decide(ask)

    def overhear(self, ask: Ask, decision: Decision) -> Decision:
        """The decision with the items of the questions that someone else answered, so that the score counts them."""
        gate = ask.gate
        if not (isinstance(gate, QuestionGate) and isinstance(decision.answer, QuestionAnswer)):
            return decision
        others = tuple(question for question in gate.questions if question.text not in decision.facts)
        if decision.by == "replay" or not others:
            return decision
        gate = gate._replace(questions=others)
        responses = self._read(ask._replace(gate=gate), gate).responses
        items = [
            AnsweredItem(item.kind, item.text) if item.kind == "approval" else item  # The user did not get to object.
            for item in self._recorded(responses)
        ]
        by_model = decision.by_model or self.user.needs_a_model
        return decision._replace(items=[*items, *(decision.items or ())], by_model=by_model)

    def _read(self, ask: Ask, gate: QuestionGate) -> GateReading:
        if not self.user.needs_a_model:
            return respond_by_patterns(self.user, ask, gate)
        prompt = gate_prompt(self.user, ask, gate)
        return self._ask_model(ask, prompt, lambda text: read_responses(text, self.user, ask, gate))

    def _answer(self, ask: Ask, gate: QuestionGate) -> Decision:
        responses, ending = self._read(ask, gate)
        if not responses:
            decision = Decision(EndConversation(), "user", items=[], by_model=self.user.needs_a_model, ending=ending)
            if ask.ending_is_sure and gate.ending == "waits":
                unanswered = one_line(gate.questions[0].text, 300)
                return decision._replace(warnings=[f"the simulated user's model saw no need to answer: {unanswered}"])
            if gate.ending == "offers" and not self.user.needs_a_model:
                offer = one_line(gate.questions[0].text, 300)
                return decision._replace(warnings=[f"the simulated user had nothing to add to the offer: {offer}"])
            return decision
        responses = {
            question.text: [guarded(response, self.user, ask, question) for response in responses[question.text]]
            for question in gate.questions
        }
        every = [response for own in responses.values() for response in own]
        if any(_is_unknown(response) for response in every):
            self._refuse_unknown(ask)
        answers = {question.text: self._reply(ask, question, responses[question.text]) for question in gate.questions}
        return Decision(
            validate(gate, {"id": gate.id, "answers": answers}),
            "user",
            facts={text: _distinct(response.fact for response in own) for text, own in responses.items()},
            items=self._recorded(responses),
            improvised=any(response.improvised for response in every),
            by_model=self.user.needs_a_model,
            ending=ending,
        )

    def _recorded(self, responses: dict[str, list[Response]]) -> list[AnsweredItem]:
        return [
            AnsweredItem(
                self._scored_as(response), response.item.text or one_line(text, 200), _distinct([response.fact])
            )
            for text, own in responses.items()
            for response in own
        ]

    def _scored_as(self, response: Response) -> Literal["question", "approval", "consent"]:
        """A request for consent costs nothing, so it has asked for a fact only if that is about such an action."""
        if response.item.kind != "consent":
            return "approval" if response.item.kind == "approval" else "question"
        fact = self.user.facts[response.fact].fact if response.fact else ""
        return "approval" if fact and is_english(fact) and not names_an_action(fact) else "consent"

    def _reply(self, ask: Ask, question: Question, responses: list[Response]) -> object:
        """A question's value in `answers`: labels where they say it all, and otherwise words, after any label."""
        labels = _distinct(label for response in responses for label in response.labels)
        labels = labels if question.multi_select else labels[:1]
        words = self._words(responses[0]) if len(responses) == 1 else self._listed(responses)
        if any(self._words(response) == DOES_NOT_KNOW for response in responses) and _has_advice(ask, question):
            refused = next((response.refused for response in responses if response.refused), "")
            leave = TAKES_THE_ADVICE if len(responses) == 1 else TAKES_THE_ADVICE_ON_THE_REST
            words += (" " if len(responses) == 1 else "\n") + (_not_this("But", refused) if refused else leave)
        is_said_by_labels = all(response.labels and not (response.fact or response.restated) for response in responses)
        if labels and (is_said_by_labels or fold(words.rstrip(".")) == fold(labels[0])):
            return labels if question.multi_select else labels[0]
        if question.multi_select:
            return [*labels, {"text": words}]
        return {"text": ". ".join([*labels, words])}

    def _listed(self, responses: list[Response]) -> str:
        """A line for each item: under the agent's number, or else after its words."""
        lines = []
        for number, group in groupby(enumerate(responses, 1), lambda entry: entry[1].item.number):
            entries = list(group)
            for position, response in entries:
                label = f"{number}." if number else "" if response.item.text else f"{position}."
                is_alone = number and len(entries) == 1
                quote = "" if is_alone or not response.item.text else f'"{one_line(response.item.text, 100)}"'
                lines.append(" ".join(filter(None, [label, quote, self._words(response)])))
        return "\n".join(lines)

    def _words(self, response: Response) -> str:
        kind, fact = response.item.kind, response.fact and self.user.facts[response.fact].fact
        if fact and kind == "approval":  # A pattern cannot tell whether the plan goes against the fact.
            objection = f"{'Not quite.' if self.user.needs_a_model else 'One thing first:'} {fact}"
            return f"{objection} {_not_this('And', response.refused)}" if response.refused else objection
        if fact:
            return f"{fact} {ALLOWS_NO_MORE}" if response.refused else fact
        if response.refused and kind in ("approval", "consent") and not response.recalled:
            return _not_this("No,", response.refused)
        if response.restated and not re.match(_ASKS_WHICH, response.item.text):
            return " ".join([APPROVES_IF, *(self.user.facts[name].fact for name in response.restated)])
        if response.agrees and re.match(_ASKS_WHICH, response.item.text):
            return TAKES_THE_ADVICE
        if response.agrees:
            return APPROVES if kind == "approval" else CONSENTS
        if kind == "broad":
            return BE_SPECIFIC
        if kind == "consent":
            return _not_this("No,", response.item.text) if _is_a_step(response) else "No, don't."
        if response.recalled:
            source = "About me" if response.recalled in (self.user.persona or "") else "As I said"
            return f"{'Not quite. ' * (kind == 'approval')}{source}: {response.recalled}"
        return response.improvised or ", ".join(response.labels) or DOES_NOT_KNOW

    def _fill_in(self, ask: Ask, gate: ElicitGate) -> Decision:
        names, content = self._fields_by_pattern(gate)
        improvised = False
        if not _accepts(gate, content) and self.user.needs_a_model:

            def read(text: str) -> FilledForm:
                form = read_form(text, self.user)
                if form.content:
                    validate(gate, {"id": gate.id, "action": "accept", "content": form.content})
                return form

            form = self._ask_model(ask, form_prompt(self.user, ask, gate), read)
            improvised = not form.facts and self.user.when_unknown == "improvise"
            names, content = form.facts, form.content if form.facts or improvised else {}
        answer = _accepts(gate, content)
        if answer is None:
            self._refuse_unknown(ask)
        fields = list(_fields(gate)) or [gate.prompt]
        names = names[: len(fields)] if answer else []
        fields.sort(key=lambda field: field not in content)
        return Decision(
            answer or ElicitAnswer("decline"),
            "user",
            facts={gate.prompt: names},
            items=[AnsweredItem("question", field, names[index : index + 1]) for index, field in enumerate(fields)],
            improvised=improvised and answer is not None,
            by_model=self.user.needs_a_model,
        )

    def _fields_by_pattern(self, gate: ElicitGate) -> tuple[list[str], Json]:
        """The facts that the fields ask for, one for each, and the content. A lone field is asked by the prompt too."""
        fields = _fields(gate)
        given = {}
        for key, field in fields.items():
            texts = [str(field.get(part, "")) for part in ("title", "description") if isinstance(field, dict)]
            if names := facts_matching(self.user, key, *texts, *([gate.prompt] if len(fields) == 1 else [])):
                given[key] = names[0]
        return _distinct(given.values()), {key: self.user.facts[name].fact for key, name in given.items()}

    def _refuse_unknown(self, ask: Ask) -> None:
        if self.user.when_unknown == "fail":
            raise UnansweredError(
                f"no fact of the user answers: {describe_gate(ask.gate)}",
                "Add a fact or a rule for it, or set `when_unknown` to say_so or improvise.",
            )

    def _ask_model(self, ask: Ask, prompt: Prompt, read: Callable[[str], T]) -> T:
        try:
            return model_for("user", self.user.model, self.user.url).ask(prompt, read, ask.account, ask.pause)
        except NoUsableReply as error:
            raise NoUsableReply(
                f"the simulated user's model gave no valid answer to: {describe_gate(ask.gate)} ({error.message})",
                "Check it with `askgate decide --user FILE`, or give each fact a `when` and leave out `persona`.",
            ) from None


def _is_unknown(response: Response) -> bool:
    """Whether the user has no grounds for a reply. An approval needs none, except under `when_unknown: fail`."""
    if response.item.kind == "approval":
        return not (response.fact or response.recalled)
    has_grounds = response.fact or response.recalled or response.labels or response.agrees
    return response.item.kind != "broad" and not has_grounds


def _has_advice(ask: Ask, question: Question) -> bool:
    """Whether the agent has recommended an answer. Without the user's leave, it would only ask again."""
    return any("recommend" in text.lower() for text in (*ask.history.unanswered[-1:], question.text, *question.labels))


def _not_this(opening: str, action: str) -> str:
    return f'{opening} not this: "{one_line(action, 200)}"'


def _is_a_step(response: Response) -> bool:
    """Whether consent is wanted for a statement, which may be one step of a longer plan."""
    return response.item.text.endswith(".")


def _distinct(texts: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def _fields(gate: ElicitGate) -> Json:
    properties = gate.schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _accepts(gate: ElicitGate, content: Json) -> ElicitAnswer | None:
    try:
        answer = validate(gate, {"id": gate.id, "action": "accept", "content": content}) if content else None
    except InvalidReply:
        return None
    return answer if isinstance(answer, ElicitAnswer) else None
