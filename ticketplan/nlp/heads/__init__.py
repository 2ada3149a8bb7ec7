"""The embedded extractor: one head a fact, learned from the policy's examples."""
