"""Erasing customers' text while the log still verifies."""
