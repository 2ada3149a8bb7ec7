"""Scenarios: conversations written in YAML and played through the workers' own decision code, with no server."""
