"""Optimising a prompt by how a model answers rows with it."""
