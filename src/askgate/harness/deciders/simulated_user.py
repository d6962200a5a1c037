"""The simulated user: it gives a fact only to a question that asks for it."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from askgate import prose
from askgate.errors import UnansweredError
from askgate.gates.describe import describe_gate
from askgate.gates.labels import InvalidReply
from askgate.gates.patterns import matches
from askgate.gates.replies import validate
from askgate.gates.types import ElicitAnswer, ElicitGate, EndConversation, Json, Question, QuestionGate
from askgate.harness.deciders.protocol import Ask, Decision, GateDecider
from askgate.harness.deciders.user_model import UserChoice, form_prompt, question_prompt, read_choice
from askgate.harness.user import User
from askgate.llm.messages import Prompt
from askgate.llm.model import NoUsableReply, model_for

T = TypeVar("T")

DOES_NOT_KNOW = "I don't know."


class _UserReply(NamedTuple):
    value: object  # As in a reply's `answers`. None where the user has nothing to say.
    facts: list[str]
    improvised: bool = False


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

    def _answer(self, ask: Ask, gate: QuestionGate) -> Decision:
        replies = {question.text: self._reply(ask, gate, question) for question in gate.questions}
        if any(reply.value is None for reply in replies.values()):
            if gate.ending != "waits":
                return Decision(EndConversation(), "user", by_model=self.user.needs_a_model)
            self._refuse_unknown(ask)
        answers = {text: reply.value or {"text": DOES_NOT_KNOW} for text, reply in replies.items()}
        return Decision(
            validate(gate, {"id": gate.id, "answers": answers}),
            "user",
            facts={text: reply.facts for text, reply in replies.items()},
            improvised=any(reply.improvised for reply in replies.values()),
            by_model=self.user.needs_a_model,
        )

    def _reply(self, ask: Ask, gate: QuestionGate, question: Question) -> _UserReply:
        names = (
            [] if gate.ending == "none" else self._matching(prose.without_own_decisions(question.text), question.header)
        )
        asks_several = prose.count_questions(question.text) > 1
        if not self.user.needs_a_model or (names and not asks_several):
            return _UserReply(self._in_own_words(names), names)
        hint, optional = ask.hints.get(question.text), gate.ending != "waits"
        may_improvise = self.user.when_unknown == "improvise"

        def read(text: str) -> UserChoice:
            choice = read_choice(text, self.user, question)
            if may_improvise and not (optional or choice.facts or choice.labels or choice.words):
                raise InvalidReply("no fact answers it, so you must pick an option or say something")
            return choice

        prompt = question_prompt(self.user, str(ask.conversation), question, hint=hint, optional=optional)
        choice = self._ask_model(ask, prompt, read)
        facts = list(dict.fromkeys(names + choice.facts))
        if choice.labels and not names and (facts or hint or may_improvise):
            return _UserReply(choice.labels if question.multi_select else choice.labels[0], facts, not (facts or hint))
        if not facts and may_improvise and choice.words:
            return _UserReply({"text": choice.words}, [], improvised=True)
        return _UserReply(self._in_own_words(facts), facts)

    def _fill_in(self, ask: Ask, gate: ElicitGate) -> Decision:
        names, content = self._fields_by_pattern(gate)
        improvised = False
        if not _accepts(gate, content) and self.user.needs_a_model:

            def read(text: str) -> UserChoice:
                choice = read_choice(text, self.user, None)
                if choice.content:
                    validate(gate, {"id": gate.id, "action": "accept", "content": choice.content})
                return choice

            choice = self._ask_model(ask, form_prompt(self.user, str(ask.conversation), gate), read)
            improvised = not choice.facts and self.user.when_unknown == "improvise"
            names, content = choice.facts, (choice.content or {}) if choice.facts or improvised else {}
        answer = _accepts(gate, content)
        if answer is None:
            self._refuse_unknown(ask)
        return Decision(
            answer or ElicitAnswer("decline"),
            "user",
            facts={gate.prompt: names if answer else []},
            improvised=improvised and answer is not None,
            by_model=self.user.needs_a_model,
        )

    def _fields_by_pattern(self, gate: ElicitGate) -> tuple[list[str], Json]:
        """A form with one field is asked by its prompt too."""
        properties = gate.schema.get("properties")
        fields = properties if isinstance(properties, dict) else {}
        given = {}
        for key, field in fields.items():
            texts = [str(field.get(part, "")) for part in ("title", "description") if isinstance(field, dict)]
            if names := self._matching(key, *texts, *([gate.prompt] if len(fields) == 1 else [])):
                given[key] = names
        content = {key: " ".join(self.user.facts[name].fact for name in names) for key, names in given.items()}
        return list(dict.fromkeys(name for names in given.values() for name in names)), content

    def _matching(self, *texts: str) -> list[str]:
        return [
            name for name, fact in self.user.facts.items() if any(matches(fact.when, text) for text in texts if text)
        ]

    def _in_own_words(self, names: list[str]) -> Json | None:
        return {"text": " ".join(self.user.facts[name].fact for name in names)} if names else None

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


def _accepts(gate: ElicitGate, content: Json) -> ElicitAnswer | None:
    try:
        answer = validate(gate, {"id": gate.id, "action": "accept", "content": content}) if content else None
    except InvalidReply:
        return None
    return answer if isinstance(answer, ElicitAnswer) else None
