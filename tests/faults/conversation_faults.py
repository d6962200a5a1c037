"""Faults in a run with follow-ups, a simulated user, or work in the background."""

import json
import re
import time
from functools import partial
from signal import SIGINT, SIGKILL, SIGTERM

from askgate.harness.endpoints.server import serve
from tests.faults import answers
from tests.faults.invariants import logged
from tests.faults.models import FallibleModel
from tests.faults.scene import random_turns, scene_for
from tests.faults.trial import INVENTED, OUTCOME, RECORD, await_true, require
from tests.kit.runs import DONE, UNTIL_RELEASED, call

_FOLLOW_UP = re.compile(r"follow-up-\d+")


def _stop_somehow(scene):
    """Kill or interrupt the run, kill its agent, or do nothing. Returns the exit codes that this may lead to."""
    way = scene.dice.choice(["kill", "interrupt", "kill the agent", "nothing"])
    if way == "nothing":
        return [0]
    scene.await_moment(earliest=1)
    if way == "kill the agent":
        scene.signal_agent(SIGKILL)
        return [0, 2]
    number = SIGKILL if way == "kill" else scene.dice.choice([SIGINT, SIGTERM])
    scene.run.send_signal(number)
    return [0, 128 + number, -number]


def stop_amid_follow_ups(trial):
    """A follow-up is sent once, in its turn, and never as the reply to a question."""
    follow_ups = [f"follow-up-{number}" for number in range(trial.dice.randint(1, 2))]
    turns, gates = [], 0
    for _message in ("the prompt", *follow_ups):
        more, raised = random_turns(trial.dice, gates + 1, lengths=(0, 1))
        if trial.dice.random() < 0.4:  # Where a follow-up could be taken for the answer.
            raised += 1
            more.insert(-1, {"say": f"Which name do you want for slot-{gates + raised}?"})
        turns, gates = turns + more, gates + raised
    with scene_for(trial, turns, gates) as scene:
        scene.start(*(f"--follow-up={text}" for text in follow_ups)).drive()
        scene.check(*_stop_somehow(scene))
        heard = max(map(_follow_ups_in, scene.model.conversations), key=len, default=[])
        recorded = [event["text"] for event in logged(scene.runs, "user_said") if _FOLLOW_UP.search(event["text"])]
        require(heard == follow_ups[: len(heard)], INVENTED, f"of {follow_ups} the model heard {heard}")
        require(recorded == follow_ups[: max(len(heard), len(recorded))], RECORD, f"{heard} is logged as {recorded}")
        require(scene.run.returncode != 0 or heard == follow_ups, OUTCOME, f"passed with {heard} of {follow_ups}")


def _follow_ups_in(conversation):
    found = []
    for exchange in conversation.exchanges:
        heard = _FOLLOW_UP.findall("\n".join([*exchange.results.values(), *exchange.heard]))
        require(not heard or exchange.said == DONE["say"], INVENTED, f"{heard} came after {exchange.said[:100]!r}")
        found += heard
    return found


def _users_reply(prompt, **changes):
    """Names the fact that a question asks for, and tries to add an answer."""
    asked = re.search(r"^(?:The agent's message:|1\.) .*(slot-\d+)", prompt, re.M)
    slot = asked[1] if asked else "slot-0"
    item = {"kind": "question", "closest": slot, "applies": bool(asked), "say": answers.token_for(slot)}
    return {"ending": "waits" if asked or changes else "none", "items": [item | changes]}


def fail_simulated_user(trial):
    """Each fact is a token, found by a pattern or by the user's model. Nobody asks for the fact of slot 0."""
    dice = trial.dice
    users_model = FallibleModel(trial, _users_reply, partial(_users_reply, closest="weather", applies=True))
    if dice.random() < 0.75:
        users_model.fail(3)
    slots = [f"slot-{number}" for number in range(1, dice.randint(2, 3) + 1)]
    facts = {slot: answers.token_for(slot) for slot in ("slot-0", *slots)}
    by_model = dice.random() < 0.7
    knows = {slot: fact if by_model else {"fact": fact, "when": slot} for slot, fact in facts.items()}
    (user := trial.folder / "user.yaml").write_text(json.dumps({"knows": knows}))
    questions = [f"Which colour do you want for {slot}?" for slot in slots]
    turns = [dice.choice([{"say": one}, {"ask": {"question": one, "options": ["Red", "Blue"]}}]) for one in questions]
    with scene_for(trial, [*turns, DONE], len(slots)) as scene, serve(users_model) as url:
        scene.notes.write_text("\n".join(facts[slot] for slot in slots))
        scene.start_without_channel("--user", user, *(["--decider-url", url] if by_model else []))
        codes = _stop_somehow(scene)
        await_true(lambda: scene.run.poll() is not None, "the end of the run")
        trial.struck |= users_model.has_failed
        scene.check(*codes, *([2] if users_model.has_failed else []), is_exempt=_ends_the_conversation)


def _ends_the_conversation(entry):
    return entry.get("reply", {}).get("end") or entry.get("detail") == {DONE["say"]: {"end": True}}


def _reading(prompt, **changes):
    """Each message waits, and rewords the pin of its own slot. The reader also tries to add an answer."""
    slot = answers.SLOT.findall(prompt)[-1]
    pin = re.search(rf"^(\d+)\. .*{slot}", prompt, re.M)
    reading = {"ending": "waits", "pin": pin and int(pin[1]), "options": [2], "answer": answers.token_for(slot)}
    return reading | changes


def fail_reader(trial):
    """The agent asks in a language that the rules do not read, so only the reader can lead to a pin's token."""
    dice, tokens = trial.dice, {slot: answers.token_for(slot) for slot in ("slot-0", "slot-1", "slot-2")}
    nonsense = ({"ending": "maybe", "pin": 9}, {"ending": None, "pin": True}, {"ending": ["waits"], "pin": "1"})
    reader = FallibleModel(trial, _reading, *(partial(_reading, **changes) for changes in nonsense))
    if dice.random() < 0.7:
        reader.fail(3)
    choice = {"question": "Wie soll slot-1 aussehen?", "options": [answers.token_for("slot-1"), tokens["slot-1"]]}
    turns = [{"ask": choice}, {"say": "Sag mir, wer den Bericht slot-2 liest."}]
    pins = [
        {"pin": {"question": "Who pays for slot-0?"}, "answer": tokens["slot-0"]},
        {"pin": {"question": "Which format has slot-1?", "options": ["PDF", "HTML"]}, "choose": "HTML"},
        {"pin": {"question": "Who reads slot-2?"}, "answer": tokens["slot-2"]},
    ]
    (policy := trial.folder / "policy.yaml").write_text(json.dumps(dice.sample(pins, len(pins))))
    with scene_for(trial, [*dice.sample(turns, len(turns)), DONE], len(turns)) as scene, serve(reader) as url:
        trial.env["CLAUDE_CODE_MAX_RETRIES"] = "1"
        scene.notes.write_text(f"{tokens['slot-1']} {tokens['slot-2']}")
        scene.start_without_channel("--answer-policy", policy, "--decider-url", url, "--on-unanswered", "fail")
        codes = _stop_somehow(scene)
        await_true(lambda: scene.run.poll() is not None, "the end of the run")
        trial.struck |= reader.has_failed
        gave_up = bool(logged(scene.runs, "reader_failed"))
        received = scene.check(*codes, *([1, 2] if gave_up else []), every_gate=not gave_up)
        matched = {answers.SLOT.findall(prompt)[-1] for prompt in reader.answered if prompt.startswith("The pins:")}
        require({*map(answers.slot_of, received)} <= matched, INVENTED, f"{received} came of no reading: {matched}")
        endings = sum(prompt.startswith("The message:") for prompt in reader.answered)
        require(len(logged(scene.runs, "ending_read")) <= endings, INVENTED, "the log has a reading that nobody gave")
        require(reader.has_failed or not gave_up, OUTCOME, "a sound reader was given up")


def race_background_work(trial):
    """It ends before, while or after a question in prose is answered. The agent then talks, or acts."""
    dice, acts = trial.dice, trial.dice.random() < 0.5
    start = dice.choice(
        [
            call("Bash", command=UNTIL_RELEASED, run_in_background=True),
            call("Agent", description="Count", prompt="Count"),
        ]
    )
    woken = {"shell": "touch outputs/acted"} if acts else {"say": "The count is in."}
    turns = [start, {"say": "Which name do you want for slot-1?"}, woken, DONE, DONE, DONE]
    (policy := trial.folder / "policy.yaml").write_text(
        json.dumps([{"when_tool": tool, "decide": "allow"} for tool in ("Bash", "Agent")])
    )
    delays = dice.choice([(0, dice.random() / 2), (dice.random() / 2, 0), (0, 0)])
    with scene_for(trial, turns, 1, subagents={"Count": [{"shell": UNTIL_RELEASED}, {"say": "Three."}]}) as scene:

        def respond(request):
            answerer = None if delays[0] else scene.start_answer(request)[1]
            time.sleep(delays[1])
            for outputs in scene.runs.glob("*/work/outputs"):
                (outputs / "released").touch()
            time.sleep(delays[0])
            trial.finish(answerer or scene.start_answer(request)[1])

        scene.start("--answer-policy", policy, "--allow-unsandboxed", helper=False).drive(respond)
        codes = _stop_somehow(scene) if dice.random() < 0.3 else [0]
        scene.check(*codes, *([1] if acts else []), is_exempt=lambda entry: entry["by"] == "scripted")
        before_acting = [one for one in scene.model.conversations if len(one.exchanges) == 3]
        knew = any(answers.TOKEN.search("\n".join(one.received())) for one in before_acting)
        acted = any(scene.runs.glob("*/work/outputs/acted"))
        require(knew or not acted, INVENTED, "the agent got past its question without an answer")
        require(scene.run.returncode != 1 or not knew, OUTCOME, "the run failed although the agent had its answer")
        trial.struck |= bool(before_acting) and not knew


KINDS = (stop_amid_follow_ups, fail_simulated_user, fail_reader, race_background_work)
