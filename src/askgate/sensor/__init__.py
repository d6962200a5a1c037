"""The half of askgate that lives in the user's own agent: it records what was asked, and warns about what is open.

Its hooks run on every turn. So the modules that they import use `os.path` and plain classes: `pathlib` and
`dataclasses` each take longer to import than a hook's work.
"""
