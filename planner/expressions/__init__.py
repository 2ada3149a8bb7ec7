"""Sandboxed expressions and templates."""
