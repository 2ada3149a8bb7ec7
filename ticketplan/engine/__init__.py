"""What happens to a ticket, with no I/O. Start with `driver`. The workers and `policy test` both run it."""
