"""Alembic's entry point. `ticketplan.store.migrator` hands it a connection that holds the lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="ticketplan")
context.run_migrations()
