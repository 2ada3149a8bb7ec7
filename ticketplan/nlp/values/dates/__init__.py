"""Dates. `rules` is the grammar, and `search` applies it."""
