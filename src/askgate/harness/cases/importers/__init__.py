"""Other tools' formats, read as askgate's own."""
