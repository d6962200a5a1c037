"""What the hosts' hooks do: at the start of a conversation, at a prompt, around a question and at a turn's end."""
