"""How a role's loop starts, stops and outlasts outages."""

import faulthandler
import signal
import time
import traceback
from collections.abc import Callable
from typing import TypeVar

import structlog

from ticketplan.domain.errors import OutageError

log = structlog.get_logger()

T = TypeVar("T")

_LONGEST_PAUSE = 2.0
_TICK = 0.05


class Stopping(BaseException):
    """The process was asked to stop while it waited. What it held is delivered again."""


class WorkerLoop:
    def __init__(self, grace: float | None = None) -> None:
        """With `grace`, the process has that many seconds to exit once it is asked to stop."""
        self._grace = grace
        self._busy_until = 0.0
        # No Event: a signal handler that sets one while its own thread waits on it can deadlock.
        self.is_stopping = False
        self._heartbeat = time.monotonic()
        self.is_in_outage = False
        """The role waits for the database or the broker."""

    @property
    def stuck_for(self) -> float:
        """Seconds since the loop last moved. Waiting out an outage is moving, since a restart would not help."""
        return time.monotonic() - self._heartbeat

    def heartbeat(self) -> None:
        self._heartbeat = time.monotonic()

    def stop(self) -> None:
        """Safe in a signal handler."""
        if not self.is_stopping:
            self.is_stopping = True
            self._set_deadline()

    def expect_work(self, seconds: float) -> None:
        """Work has begun that may take this long. The grace begins after it."""
        self._busy_until = max(self._busy_until, time.monotonic() + seconds)
        if self.is_stopping:
            self._set_deadline()

    def _set_deadline(self) -> None:
        if self._grace is not None:
            # Its timer needs neither the GIL nor a running interpreter. It prints no values, and exits with 1.
            faulthandler.dump_traceback_later(max(self._busy_until - time.monotonic(), 0) + self._grace, exit=True)

    def run(self, turn: Callable[[], object], ready: Callable[[], object] = lambda: None) -> None:
        """Repeat until SIGTERM or SIGINT, which let the current turn finish."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stop())
        ready()
        try:
            while not self.is_stopping:
                self.retry_during_outage(turn)
        except Stopping:
            return

    def retry_during_outage(self, attempt: Callable[[], T]) -> T:
        """Try until the outage is over."""
        pause, said = 0.1, None
        while True:
            self.heartbeat()
            try:
                result = attempt()
            except OutageError as outage:
                self.is_in_outage = True
                if str(outage) != said:
                    log.warning("outage", reason=(said := str(outage)))
                self.pause(pause)
                pause = min(pause * 2, _LONGEST_PAUSE)
            else:
                self.is_in_outage = False
                return result

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self.is_stopping:
            if (left := end - time.monotonic()) <= 0:
                return
            time.sleep(min(left, _TICK))
        raise Stopping


def describe(error: BaseException) -> str:
    """An unexpected error by its type and place. Its message could quote a customer, so it is left out."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{'/'.join(frame.filename.split('/')[-2:])}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}"
