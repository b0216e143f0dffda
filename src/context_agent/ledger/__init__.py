"""The ledger of facts: what can be settled about a text and its sources, with no judge."""
