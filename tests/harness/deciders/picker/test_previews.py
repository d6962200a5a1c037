import pytest

from tests.kit.runs import DONE, call

pytestmark = pytest.mark.agent


def test_previews_and_the_reason_for_a_permission_are_shown(sit):
    options = [{"label": "A", "preview": "menu on top"}, {"label": "B", "preview": "menu at the side"}]
    asks = {"ask": {"question": "Which layout?", "options": options}}
    sitting = sit([asks, call("EnterPlanMode"), {"shell": "touch outputs/a"}, DONE])
    sitting.person.see("│ menu on top", "│ menu at the side").pick("2").see("Allow Bash?", "in plan mode").pick("2")
    assert sitting.finish()[0] == {"Which layout?": "B"}
