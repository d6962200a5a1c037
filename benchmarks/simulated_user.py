"""How well a real model plays the simulated user: `python -m benchmarks.simulated_user URL MODEL [USER...]`.

URL is an OpenAI-compatible endpoint. USER is a position in data/user_questions.yaml, from 1; by default all are run.
"""

import sys
import time
from collections import Counter
from pathlib import Path

import yaml

from askgate.errors import ModelError
from askgate.gates.types import Option, Question, QuestionGate
from askgate.harness.deciders.protocol import Ask
from askgate.harness.deciders.simulated_user import SimulatedUser
from askgate.harness.deciders.unattended import Fail
from askgate.harness.user import User
from askgate.llm.spending import Account


def outcome(user, prompt, wanted, question, account):
    ask = Ask(QuestionGate("g", (question,)), "run", "", time.sleep, conversation=f"user   {prompt}")
    try:
        decision = SimulatedUser(user, Fail()).decide(ask._replace(account=account))
    except ModelError:
        return "no valid reply"
    given = decision.facts[question.text]
    if set(given) - {wanted}:
        return "gave away a fact that was not asked for"
    return "right" if bool(given) == bool(wanted) else "kept back a fact that was asked for"


def main(url, model, *positions):
    cases = yaml.safe_load((Path(__file__).parent / "data/user_questions.yaml").read_text("utf-8"))
    tally, retried = Counter(), 0
    for case in [cases[int(position) - 1] for position in positions] or cases:
        user = User(case["persona"], case["knows"], model=model, url=url)
        for wanted, text, *labels in case["questions"]:
            found = outcome(
                user, case["prompt"], wanted, Question(text, "", tuple(map(Option, labels))), account := Account()
            )
            tally[found] += 1
            retried += len(account.spent) > 1
            print(f"{found}: {text}", file=sys.stderr, flush=True)
    for name, number in [*tally.most_common(), ("asked again, after an invented fact or label or bad JSON", retried)]:
        print(f"{number:3} of {tally.total()}  {name}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
