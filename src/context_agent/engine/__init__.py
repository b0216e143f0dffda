"""The loop: its four nodes, the run that they share, and how a text is scored."""
