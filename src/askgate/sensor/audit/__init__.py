"""What the agent asked and assumed in the conversations that are already on the machine."""
