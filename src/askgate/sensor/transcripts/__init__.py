"""Reading hosts' transcripts, and finding in them what the agent asked, assumed and skipped.

A reader turns a host's records into `entries`; `review` follows those; `turn` is what the end-of-turn hook calls.
"""
