"""Requests: how they are written and checked, and the facts, goals, actions and rules that they compile to."""
