"""What `nlp train` does: gathers new examples, and writes the policy that holds them."""
