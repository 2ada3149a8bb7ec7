"""The policy model and the search for plans. Pure: no I/O and no clock."""

from ticketplan.planner.search.version import VERSION

__all__ = ["VERSION"]
