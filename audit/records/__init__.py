"""Audit records: writing, exporting, reading and replaying them."""
