"""The policy language: its models, and reading and validating a policy."""
