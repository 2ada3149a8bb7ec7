"""Finds the details that have a pattern. No model takes part."""

import re
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.extraction import TextDetail

PATTERN_SECONDS = 2.0


def find_details(details: Mapping[str, TextDetail], text: str) -> dict[str, tuple[str, ...]]:
    """The distinct matches of each pattern, in the order of the text."""
    found = {}
    for name, detail in details.items():
        if detail.pattern is None:
            continue
        with _time_limit(name):
            matches = tuple(dict.fromkeys(match[0] for match in re.finditer(detail.pattern, text) if match[0]))
        if matches:
            found[name] = matches
    return found


@contextmanager
def _time_limit(name: str) -> Iterator[None]:
    # Only a signal interrupts `re`, and only in the main thread. This timer counts processor time,
    # so a busy machine does not set it off.
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def give_up(*_: object) -> None:
        raise UnreadableError(f"the pattern of the detail {name} ran for over {PATTERN_SECONDS:g} s; simplify it")

    previous = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATTERN_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
