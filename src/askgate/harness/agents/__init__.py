"""The agents that askgate can run, behind one protocol."""
