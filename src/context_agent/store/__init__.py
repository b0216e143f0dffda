"""Runs and their journals, in SQLite or any database that SQLAlchemy speaks."""

from .runs import RunSummary, Store

__all__ = ["RunSummary", "Store"]
