"""`note`: leaves a private note on the ticket."""

from pydantic import Field

from ticketplan.actions.edits import TextEdit
from ticketplan.actions.kinds import Change, Scope
from ticketplan.planner.expressions.evaluator import render


class Note(TextEdit):
    kind_name = "note"

    text: str = Field(min_length=1, description="The private note.")

    def change(self, scope: Scope) -> Change:
        return Change(text=render(self.text, scope))
