"""Before and after the host's question tool."""

from askgate.sensor.hooks.event import HookEvent
from askgate.sensor.hooks.recall import for_the_user
from askgate.sensor.ledger.decisions import DecisionLog
from askgate.sensor.ledger.digests import as_given
from askgate.sensor.ledger.witness import Witness
from askgate.sensor.ledger.writing import locked
from askgate.support.json_lookup import text_at


def witness_call(event: HookEvent, *, has_result: bool) -> str:
    """Records the call's questions and answers. Returns the user's earlier answers to those about to be shown."""
    host, payload = event.host, event.payload
    tool = text_at(payload, "tool_name")
    if not host.witnesses or tool not in host.question_tools:
        return ""
    witness = Witness(event.projects[0], event.session_id, host.call_id(payload), tool)
    answers = host.answers(payload) if has_result else {}
    new = []
    for question in host.questions(payload):
        if answers.get(question, "").strip():
            if witness.answered(question, answers[question]):
                new.append(question)
        elif witness.asked(question) and not has_result:
            new.append(question)
    if new and tool == host.async_question_tool:  # The user may reply in chat.
        with locked(event.state_project):
            conversation = event.conversation()
            conversation.waiting_question = "\n".join([conversation.waiting_question, *new]).strip()
            conversation.save()
    log = DecisionLog(event.projects[0])
    if has_result:
        for question in new:
            log.add(question, as_given(answers[question]), host.name, tool)
    elif host.follows_turns and log.is_kept():
        return "\n".join(filter(None, (for_the_user(log, question) for question in new)))
    return ""
