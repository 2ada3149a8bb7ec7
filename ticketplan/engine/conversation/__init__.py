"""The conversation around the planner: it hears what the customer says, and composes each turn's one reply."""
