"""Finds amounts, numbers, dates, mail addresses and phone numbers in a text, and normalises them. No model takes part.

Importing this is cheap: each type's libraries load when it is first looked for.
"""

from collections.abc import Iterable
from datetime import datetime

from ticketplan.domain.extraction import Found
from ticketplan.nlp.values.denials import with_denials


def find_values(
    text: str, type: str, *, at: datetime, prefer: str | None = None, language: str | None = None
) -> list[Found]:
    """Each mention, in the order of the text.

    `at` is the message's time, in the policy's time zone. `language`, such as "de" or "en-GB", counts where the
    text's own words do not show one.
    """
    return with_denials(text, sorted(_find(text, type, at, prefer, language), key=lambda found: found.start))


def _find(text: str, type: str, at: datetime, prefer: str | None, language: str | None) -> Iterable[Found]:
    if type in ("email", "phone"):
        from ticketplan.nlp.values import contacts

        return contacts.emails(text) if type == "email" else contacts.phones(text, language)
    from ticketplan.nlp.values import amounts
    from ticketplan.nlp.values.dates.search import dates
    from ticketplan.nlp.values.plain_text import plain_text

    plain = plain_text(text, language)
    if type == "date":
        return dates(plain, at.date(), prefer)
    if type == "money":
        return amounts.money(plain, at.date())
    if type == "number":
        return amounts.numbers(plain, at.date())
    raise ValueError(f"there is no type of value named {type}")
