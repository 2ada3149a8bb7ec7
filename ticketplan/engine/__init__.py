"""What happens to a ticket, with I/O only through `ports`. Start with `driver`, which workers and scenarios run."""
