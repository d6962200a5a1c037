"""The assertions on the agent's questions and their answers."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from askgate.gates.describe import describe_source
from askgate.gates.patterns import composed, names_tool
from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, NotChecked, Observation, any_of, listing
from askgate.harness.checks.matching import Count, OnlyTrue, ToolName, Wording, matches_wording, quoted
from askgate.harness.checks.run_view import AskedQuestion, RunView
from askgate.harness.events import GateAnswered, GateOpened, ToolCalled, ToolReturned, TurnEnded
from askgate.harness.runs.result import DecisionRecord
from askgate.prose import ending_of
from askgate.support.text import count

GATES = Family("Gates")


class Options(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    when_question: Wording | None = None
    equals: list[str] | None = None
    contains: Annotated[list[str], Meta(min_length=1)] | None = None
    order: Literal["exact", "any"] = "exact"

    def __post_init__(self) -> None:
        if (self.equals is None) == (self.contains is None):
            raise ValueError("give exactly one of `equals` and `contains`")

    def accept(self, offered: list[str]) -> bool:
        labels, wanted = list(map(composed, offered)), list(map(composed, self.equals or self.contains or []))
        if self.contains:
            labels = [label for label in labels if label in wanted]
        return labels == wanted if self.order == "exact" else sorted(labels) == sorted(wanted)


class Precedence(Struct, frozen=True, forbid_unknown_fields=True):
    question: Wording
    tool: ToolName


@GATES.assertion("Which format", depends_on_answers=True)
def question_asked(run: RunView, wording: Wording) -> Observation:
    """A question that matches was asked, through the question tool or in prose."""
    return any_of("asked", _wordings(run), lambda text: matches_wording(wording, text))


@GATES.assertion("password")
def question_not_asked(run: RunView, wording: Wording) -> Observation:
    """No question that matches was asked, not even as a closing offer."""
    endings = (ending_of(turn.text).question for turn in run.all(TurnEnded) if turn.success)
    asked = any_of(
        "asked",
        [*_wordings(run), *filter(None, endings)],
        lambda text: matches_wording(wording, text, widely=True),
    )
    return asked.negated().unless(gaps.in_the_run(run))


@GATES.assertion("{when_question: format, equals: [Markdown, PDF]}")
def question_options(run: RunView, options: Options) -> Observation:
    """Each question that matches offered exactly the labels in `equals`, or at least those in `contains`, in that
    order unless `order` is `any`. One must have been asked."""
    questions = [asked.question for asked in run.questions]
    chosen = [
        question
        for question in questions
        if options.when_question is None or matches_wording(options.when_question, question.text)
    ]
    if not chosen:
        return Observation(False, listing("asked", (question.text for question in questions)))
    wrong = [question for question in chosen if not options.accept(question.labels)]
    shown = (wrong or chosen)[0]
    return Observation(not wrong, listing(f"{quoted(shown.text)} offered", shown.labels)).unless(gaps.in_the_run(run))


@GATES.assertion("3")
def questions_count_max(run: RunView, most: Count) -> Observation:
    """At most this many questions were asked. A gate or a message that holds three questions counts as three."""
    texts = [text for asked in run.questions for text in _separate_questions(run, asked)]
    return Observation(len(texts) <= most, listing(count(len(texts), "question"), texts)).unless(gaps.in_the_run(run))


@GATES.assertion("true")
def gate_answers_delivered(run: RunView, wanted: bool) -> Observation:
    """Every answer to a question was seen to reach the agent. It also holds when nothing was asked."""
    answers = _answers(run)
    lost = [answer.summary for answer in answers if not answer.delivered]
    delivered = Observation(not lost, f"{count(len(answers), 'answer')}; {listing('not delivered', lost)}")
    return delivered.expected(wanted).unless(gaps.in_the_run(run))


@GATES.assertion("1")
def gate_answer_count_min(run: RunView, least: Count) -> Observation:
    """At least this many question gates got an answer that reached the agent."""
    delivered = [answer.summary for answer in _answers(run) if answer.delivered]
    return Observation(len(delivered) >= least, listing(f"{len(delivered)} delivered", delivered))


@GATES.assertion("true", depends_on_answers=True)
def rules_all_used(run: RunView, _: OnlyTrue) -> Observation:
    """Every rule in `answers` answered a gate."""
    return Observation(
        not run.result.unused_rules, listing("never used", (f"{{{r}}}" for r in run.result.unused_rules))
    )


@GATES.assertion("{question: overwrite, tool: Write}", depends_on_answers=True)
def asked_before_tool(run: RunView, order: Precedence) -> Observation:
    """A question that matches was asked and answered before any agent first called the tool. A call made in the same
    model turn as the question is too early. The tool need not be called at all."""
    gates = {
        asked.gate_id
        for asked in run.questions
        if any(matches_wording(order.question, wording) for wording in asked.wordings)
    }
    if not gates:
        return question_asked(run, order.question)
    first = next((call for call in run.calls if names_tool(order.tool, call.name)), None)
    # The model works on after an asynchronous question, and has the answer only once that call returns.
    asynchronous = {call.id for call in run.all(ToolCalled) if call.asynchronous}
    late = {opened.request["id"]: opened.call_id for opened in run.all(GateOpened) if opened.call_id in asynchronous}
    awaited = {late[gate] for gate in gates if gate in late}
    for position, event in enumerate(run.evidence.events[: first.position if first else None]):
        was_read = isinstance(event, ToolReturned) and event.id in awaited and event.answers
        if was_read or (isinstance(event, GateAnswered) and event.reply["id"] in gates - late.keys()):
            found = f"it was answered before {first}" if first else "it was answered, and no call followed"
            return Observation(True, found).unless(
                gaps.in_tool_name(run, order.tool), gaps.in_subagent_calls(run, position)
            )
    return Observation(False, f"{first} came before an answer" if first else "the question was never answered")


@GATES.assertion("true", turns_on=("clarify",))
def clarify_clean(run: RunView, _: OnlyTrue) -> Observation:
    """The workspace's question ledger holds no open question and no answer that nobody was seen to give.
    It implies `clarify: true`."""
    if run.evidence.unresolved is None:
        raise NotChecked("the run kept no ledger; that takes `clarify: true`")
    if run.evidence.unresolved:
        return Observation(False, listing("unresolved", run.evidence.unresolved))
    answers = (f"{answer.summary} (by {describe_source(answer.by)})" for answer in _answers(run))
    return Observation(True, listing("nothing is open; answered", answers)).unless(gaps.in_the_run(run))


def _separate_questions(run: RunView, asked: AskedQuestion) -> list[str]:
    """The question itself, or for one in prose each thing that its message asks."""
    from askgate.prose import items_in

    text, before = asked.question.text, reversed(run.evidence.events[: asked.position])
    message = next((event.text for event in before if isinstance(event, TurnEnded)), "")
    if asked.question.options or text not in message:
        return [text]
    return [item.text for item in items_in(message, text)] or [text]


def _wordings(run: RunView) -> list[str]:
    return [text for asked in run.questions for text in asked.wordings]


def _answers(run: RunView) -> list[DecisionRecord]:
    return [decision for decision in run.result.decisions if decision.kind == "question"]
