"""Recorded decisions are replayed for ever, so any change to what the planner returns needs a new version.

That includes how many expansions a search takes, because it decides what is over budget.
"""

VERSION = 1
