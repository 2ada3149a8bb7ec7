"""Errors, grouped by what the caller does about them."""


class TicketplanError(Exception):
    """The message is one line for a person: what is wrong, where, and what to do."""


class UsageError(TicketplanError):
    """A call, a setting or a whole file cannot be used until someone changes it."""


class OutageError(TicketplanError):
    """Something we depend on is away. The work waits, and uses up no attempt."""

    def __init__(self, message: str = "", retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """Seconds within which another try is of no use, if that is known."""


class AccountError(OutageError):
    """A model's provider turns every call down until someone mends the key, the balance or the address."""


class TokenBudgetError(OutageError):
    """The tenant has spent its tokens for the day."""


class InvalidEventError(TicketplanError):
    """One event is broken. It is quarantined and its neighbours go on."""


class UnreadableError(TicketplanError):
    """The model gave no valid answer for this text. The ticket goes to a person.

    The message reaches logs and the audit chain, so it never quotes the text or the answer.
    """


class CheckError(TicketplanError):
    """The input was understood, and it does not pass."""
