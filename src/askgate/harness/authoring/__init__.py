"""Help with a skill's text and its suite. Each part builds cases or variants, and has `evaluate` run them."""
