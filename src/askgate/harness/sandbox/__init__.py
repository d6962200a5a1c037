"""What a run's commands can see and change."""
