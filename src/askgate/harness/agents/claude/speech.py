"""What the model says to the user, and what of that the agent takes back."""

from collections.abc import Iterator

from askgate.harness import events
from askgate.harness.agents.claude import contents, messages
from askgate.harness.events import Event


class Speech:
    def __init__(self) -> None:
        self._count = 0
        self._positions: dict[str, list[int]] = {}  # By a line's id: which `AgentSaid` events it gave.

    def heard(self, said: messages.MessageLine, index: int) -> Iterator[Event]:
        """Current models put what they say before a call into a marked thinking block. Other thinking stays out."""
        block = contents.blocks(said)[index]
        text = block.thinking if index in said.narration_block_indexes else block.text if block.type == "text" else ""
        if text:
            self._positions.setdefault(said.uuid, []).append(self._count)
            self._count += 1
            yield events.AgentSaid(text, said.parent_tool_use_id)

    def retract(self, line_ids: list[str]) -> Iterator[Event]:
        if positions := [position for line in line_ids for position in self._positions.pop(line, ())]:
            yield events.Retracted(positions)

    def model_switched(self, switch: messages.ModelSwitch) -> Iterator[Event]:
        yield from self.retract(switch.retracted_message_uuids)
        category = f" ({switch.api_refusal_category})" if switch.api_refusal_category else ""
        outcome = (
            f"the agent switched to {switch.fallback_model}" if switch.fallback_model else "no other model took over"
        )
        yield events.warning(f"{switch.original_model} refused{category}, and {outcome}")
