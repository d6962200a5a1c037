"""The reports of an eval, other than its page."""
