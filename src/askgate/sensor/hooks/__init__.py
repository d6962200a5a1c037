"""What runs at the start and the end of a turn."""
