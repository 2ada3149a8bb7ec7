"""How a call to the outside ended."""

from dataclasses import dataclass
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Outcome:
    """`reason` is for people. It is kept beside the audit chain, where it can be erased, and never logged."""

    status: Literal["done", "refused", "retry", "unknown", "pending"]
    result: Any = None
    reason: str = ""
    retry_after: float = 0
    not_there: bool = False

    @classmethod
    def done(cls, result: Any = None) -> Self:
        """It happened. `result` is JSON data that expressions see as `results.ACTION`."""
        return cls("done", result)

    @classmethod
    def refused(cls, reason: str) -> Self:
        """It did not happen, and asking again would not help."""
        return cls("refused", reason=reason)

    @classmethod
    def absent(cls, reason: str) -> Self:
        """For reading back: the other system has answered, and does not have the write. It counts as refused."""
        return cls("refused", reason=reason, not_there=True)

    @classmethod
    def retry(cls, reason: str, after: float = 0) -> Self:
        """It certainly did not happen, and may work later."""
        return cls("retry", reason=reason, retry_after=after)

    @classmethod
    def unknown(cls, reason: str) -> Self:
        """It may have happened."""
        return cls("unknown", reason=reason)

    @classmethod
    def pending(cls, result: Any = None) -> Self:
        """For `delegate` and `a2a`: it has begun, and the engine sees it through."""
        return cls("pending", result)
