"""Runs and their journals, in SQLite or any database that SQLAlchemy speaks."""

from .runs import PART, RunSummary, Store

__all__ = ["PART", "RunSummary", "Store"]
