"""Reads which requests a message makes."""
