"""The rules that read English. Other packages use only the names here.

No model takes part and nothing does I/O, so hooks can use all of it.
"""

from typing import TYPE_CHECKING

from askgate.prose.assumptions import assumptions_in
from askgate.prose.decisions import (
    decides_nothing,
    is_consent,
    is_lasting,
    names_its_subject,
    picked_option,
    points_to_an_option,
)
from askgate.prose.endings import Ending, EndingKind, ending_of, is_english, waiting_question
from askgate.prose.questions import (
    answers_needed,
    goes_on_alone,
    passing_questions,
    question_waited_on,
    split_questions,
)
from askgate.prose.replies import changes_the_subject, corrects, count_parts, leaves_unanswered, sets_aside
from askgate.prose.words import keywords, same_question, share_a_topic

if TYPE_CHECKING:
    from askgate.prose.actions import actions_in, names_an_action, orders
    from askgate.prose.items import Item, ItemKind, is_plain_yes, items_in
    from askgate.prose.rewording import (
        Likeness,
        are_alike,
        compare_questions,
        compare_with_open,
        counterpart,
        is_exact,
        keeps_its_meaning,
        names_other_entries,
    )

__all__ = [
    "Ending",
    "EndingKind",
    "Item",
    "ItemKind",
    "Likeness",
    "actions_in",
    "answers_needed",
    "are_alike",
    "assumptions_in",
    "changes_the_subject",
    "compare_questions",
    "compare_with_open",
    "corrects",
    "count_parts",
    "counterpart",
    "decides_nothing",
    "ending_of",
    "goes_on_alone",
    "is_consent",
    "is_english",
    "is_exact",
    "is_lasting",
    "is_plain_yes",
    "items_in",
    "keeps_its_meaning",
    "keywords",
    "leaves_unanswered",
    "names_an_action",
    "names_its_subject",
    "names_other_entries",
    "orders",
    "passing_questions",
    "picked_option",
    "points_to_an_option",
    "question_waited_on",
    "same_question",
    "sets_aside",
    "share_a_topic",
    "split_questions",
    "waiting_question",
]


def __getattr__(name: str) -> object:
    """A name of `rewording`, `actions` or `items`, which are loaded on first use: hooks never need them."""
    if name not in __all__:
        raise AttributeError(f"module 'askgate.prose' has no attribute {name!r}")
    from importlib import import_module

    modules = (import_module(f"askgate.prose.{module}") for module in ("rewording", "actions", "items"))
    return next(getattr(module, name) for module in modules if hasattr(module, name))
