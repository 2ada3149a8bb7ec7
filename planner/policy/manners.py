"""The policy's `conversation`: which manners are on, and its own wording of the stock texts."""

from datetime import timedelta
from typing import Any, Literal

from pydantic import Field, model_validator

from ticketplan.planner.policy.durations import Duration
from ticketplan.planner.policy.sections import Section
from ticketplan.planner.policy.texts import Text
from ticketplan.planner.policy.values import match

StockText = Literal[
    "greeting",
    "file_received",
    "not_understood",
    "not_found",
    "can_help_with",
    "how_can_we_help",
    "which_request",
    "is_it_this_request",
    "about",
    "ambiguous",
    "more_options",
    "confirm_all",
    "plain_yes",
    "what_to_change",
    "offer_person",
    "still_needed",
    "taken",
    "no_hurry",
    "outdated",
    "reminder",
    "gave_up",
    "done",
    "done_too",
    "withdrawn",
    "left_as_it_is",
    "already_done",
    "under_way",
    "glad",
    "welcome",
    "nothing_new",
    "noted",
    "noted_again",
    "waiting_for_staff",
    "still_waiting",
    "rest_for_staff",
    "handed_off",
]
STOCK_NAMES = {"wish": None, "wishes": None, "meanings": None}
"""What a stock text's template can name."""


class Manners(Section):
    """How the agent behaves in a conversation. Each manner is on unless it is turned off here."""

    one_reply: bool = Field(True, description="The texts of a turn go out together, with at most one question.")
    corrections: bool = Field(True, description="The customer can change an answer.")
    withdrawals: bool = Field(True, description="The customer can take a request back.")
    digressions: bool = Field(True, description="The customer can make another request while a question is open.")
    clarification: bool = Field(True, description="The customer is asked which of two requests they mean.")
    person: bool = Field(True, description="Asking for a person hands the ticket off.")
    thanks: bool = Field(True, description="Thanks, or word that all is well, sets nothing off.")
    misunderstandings: bool = Field(True, description="A customer who is not understood twice is handed off.")
    repeats: bool = Field(True, description="A text that would be sent again gives way to a stock one.")
    greeting: bool = Field(True, description="A bare greeting, or not knowing an answer, gets an offer of help.")
    reminders: bool = Field(True, description="An unanswered question is asked once more, and then its request ends.")
    notices: bool = Field(True, description="The customer is told of a hand-off, and of a wait for staff.")
    language: bool = Field(True, description="Replies follow the customer's language.")
    leftovers: bool = Field(True, description="What no request covers is handed off once the rest is settled.")
    remind_after: Duration = Field(timedelta(days=2), description="How long a question waits for its answer.")
    texts: dict[StockText, Text] = Field(default_factory=dict, description="Your own wording of stock texts, by name.")

    @model_validator(mode="before")
    @classmethod
    def _all_at_once(cls, written: Any) -> Any:
        for key, value in written.items() if isinstance(written, dict) else ():
            field = cls.model_fields.get(key)
            if field and field.annotation is bool and isinstance(value, str) and match(value, (False, True)) is None:
                raise ValueError(f"takes true or false for '{key}'. Your own wording goes under 'texts'")
        if not isinstance(written, bool):
            return written
        return {name: written for name, field in cls.model_fields.items() if field.annotation is bool}


NO_MANNERS = Manners.model_validate(False)
