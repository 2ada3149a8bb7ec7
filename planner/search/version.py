"""Recorded decisions are replayed for ever, so any change to what the planner returns needs a new version.

That includes how many expansions a search takes, because it decides what is over budget.
"""

VERSION = 2
"""Versions 1 and 2 find the same plans. Under doubt, version 1 took only the steps that all plans begin with, and did
not look at templates."""
