"""Finds what is misconfigured. It changes nothing, and writes to no outside system."""
