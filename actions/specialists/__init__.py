"""What a specialist is told, and the rules of its plan. The engine runs it."""
