"""Improving an agent skill, and testing it by use."""
