"""Tells audit records in words."""
