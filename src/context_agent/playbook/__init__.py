"""Agentic Context Engineering: a playbook of bullets, learned from examples by the one loop."""
