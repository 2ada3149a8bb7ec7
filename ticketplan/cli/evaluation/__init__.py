"""`ticketplan eval`."""
