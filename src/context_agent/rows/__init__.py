"""Tables of examples, and counting the answers that are right."""
