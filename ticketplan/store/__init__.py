"""Postgres: migrations, named SQL and the work table."""
