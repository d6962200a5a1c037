"""The guide says how to ask, the ledger records what was asked, and the sensor warns about what is open.

The sensor runs at the end of every turn, so its modules use `os.path` and plain classes: `pathlib`,
`typing` and `dataclasses` each take longer to import than its work does.
"""
