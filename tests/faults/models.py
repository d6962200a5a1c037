"""A model in one of askgate's own roles, which fails or talks nonsense for a while."""

import json
import time

from askgate.harness.endpoints.server import json_response

_FAILURES = (404, 429, 500, "drop", "no completion", "cut short", "prose")


class FallibleModel:
    """`reply` and each of `nonsense` make a reply's JSON from the text of a prompt."""

    def __init__(self, trial, reply, *nonsense):
        self._trial, self._reply, self._nonsense = trial, reply, nonsense
        self.prompts, self.answered = [], []  # All, and those that got a good reply.
        self.answered_at, self.has_failed = time.time(), False
        self.recover()

    def fail(self, latest):
        """From a random call, which is at most `latest` calls away: once, or until `recover`."""
        dice = self._trial.dice
        first = len(self.prompts) + dice.randint(1, latest)
        self._bad_calls = range(first, first + dice.choice([1, 99]))
        self._way = dice.choice(dice.choice([_FAILURES, self._nonsense]))

    def recover(self):
        self._bad_calls = range(0)

    def respond(self, request):
        prompt = json.loads(request.body)["messages"][-1]["content"].partition("\n\nYour last reply was refused")[0]
        self.prompts.append(prompt)
        good = json.dumps(self._reply(prompt))
        if len(self.prompts) not in self._bad_calls:
            self.answered.append(prompt)
            self.answered_at = time.time()
            return _completion(good)
        self.has_failed = self._trial.struck = True
        match self._way:
            case int(status):
                return json_response({"error": "a fault"})._replace(status=status, headers={"retry-after": "0"})
            case "drop":
                raise SystemExit  # It ends the connection's thread, without a word.
            case "no completion":
                return json_response({"choices": []})
            case "cut short":
                return _completion(good[:-5])
            case "prose":
                return _completion("I would say " + good.replace("{", "(").replace("}", ")"))
        return _completion(json.dumps(self._way(prompt)))


def _completion(text):
    return json_response({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]})
