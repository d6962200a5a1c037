"""The ledger: markers, and the answers that were witnessed."""
