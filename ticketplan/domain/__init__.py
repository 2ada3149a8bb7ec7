"""The shared vocabulary and a ticket's state. Pure: no I/O and no clock."""
