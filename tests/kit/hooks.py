"""A conversation as the hooks see it, with each hook called in this process."""

import itertools
import json

from askgate.sensor import hosts
from askgate.sensor.hooks import context
from askgate.sensor.hooks.context import witness_call
from askgate.sensor.hooks.event import HookEvent
from askgate.sensor.hooks.turn_end import TurnEnd
from askgate.sensor.ledger.project import Project
from tests.kit.ledgers import claude_call

_CALLS = itertools.count(1)


class Chat:
    def __init__(self, root, session="s1", host="claude"):
        self.root, self.session, self.host = root, session, host
        self.shell = {hosts.named(host).session_variable: session}

    def starts(self, source="startup"):
        return context.start_conversation(self.event(source=source))

    def prompt(self, text, **more):
        return context.take_prompt(self.event(prompt=text, **more))

    def asks(self, question, answer=None):
        """Through the question tool. Returns what the user is shown beside it."""
        call = json.loads(claude_call(self.root, {question: answer}, f"call-{next(_CALLS)}"))
        shown = witness_call(self.event(**call), has_result=False)
        if answer:
            witness_call(self.event(**call), has_result=True)
        return shown

    def ends(self, last_message="Done.", **more):
        return TurnEnd(self.event(last_assistant_message=last_message, **more)).message()

    def event(self, **payload):
        return HookEvent(hosts.named(self.host), payload, [Project(self.root.resolve())], self.session, "user")
