"""Runs and their journals, in SQLite or PostgreSQL."""

from .runs import PART, RunSummary, Store

__all__ = ["PART", "RunSummary", "Store"]
