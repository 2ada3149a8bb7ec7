"""Ticketing systems and file formats, read into native events."""
