"""The policy model and the search for plans. Pure: no I/O and no clock."""
