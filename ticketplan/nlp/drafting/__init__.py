"""Writes replies from articles, and checks what they claim."""
