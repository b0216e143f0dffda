"""Alembic runs this, on the connection that `database.py` hands it."""

from alembic import context

from context_agent.store.tables import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
