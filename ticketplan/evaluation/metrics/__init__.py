"""What an answer is scored on, one module for each metric."""
