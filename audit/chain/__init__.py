"""Signed checkpoints over the hash chains, and verification."""
