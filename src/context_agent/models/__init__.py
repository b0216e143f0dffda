"""Choosing a model, calling it within a budget, and reading what it says."""
