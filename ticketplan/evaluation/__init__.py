"""Tests a policy: scenarios with no model, and the scoring of the real agent on golden cases."""
