"""Reads the headers of an HTTP response."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks us to wait, or 0. A date counts from the server's own clock, if it tells it."""
    asked = headers.get("retry-after", "").strip()
    try:
        if re.fullmatch(r"[0-9.]+", asked):
            return float(asked)
        now = parsedate_to_datetime(headers["date"]) if "date" in headers else datetime.now(UTC)
        return max((parsedate_to_datetime(asked) - now).total_seconds(), 0)
    except (TypeError, ValueError, OverflowError):
        return 0
