"""What happens to a ticket, with no I/O. The workers and `policy test` both drive it."""
