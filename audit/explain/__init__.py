"""What happened to a ticket and why, in words."""
