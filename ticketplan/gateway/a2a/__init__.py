"""Ticketplan as an A2A server. A task is a ticket, seen as its customer may see it."""
