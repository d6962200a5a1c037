import pytest

from askgate.prose import items_in

NEEDS = ["How long to keep orders", "The storage region", "Who has access"]


@pytest.mark.parametrize("mark", ["-", "1."])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("I need three things from you:", "Let me know and I'll get started."),
        ("Before I start, I need a few details:", "Once I have these, I'll write the plan."),
        ("Could you tell me the following?", "Thanks!"),
        ("Please provide:", "Let me know when you're ready."),
    ],
)
def test_each_entry_in_a_list_of_needs_is_an_item_and_the_closing_is_none(opening, mark, closing):
    listed = "\n".join(f"{mark} {need}" for need in NEEDS)
    assert [item.text for item in items_in(f"{opening}\n\n{listed}\n\n{closing}", closing)] == NEEDS


@pytest.mark.parametrize("opening", ["I need to do three things:", "Does the following plan look right?"])
def test_a_list_of_the_agents_own_steps_asks_only_for_approval(opening):
    message = f"{opening}\n\n- Read the orders\n- Write the archive\n\nShall I proceed?"
    assert [item.kind for item in items_in(message, "Shall I proceed?")] == ["approval"]
