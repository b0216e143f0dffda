"""The ledger of facts: what code can settle about a text and its sources, with no model."""
