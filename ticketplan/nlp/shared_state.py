"""Notes that the processes of one NLP worker share: which endpoints are paused, and what tenants have spent."""

import fcntl
import json
import os
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any


class SharedState:
    """Make it before the fork. Its file has no name and its lock ends with its holder, so a kill leaves nothing."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    @contextmanager
    def notes(self) -> Iterator[dict[str, Any]]:
        file, notes = self._file.fileno(), {}
        fcntl.lockf(file, fcntl.LOCK_EX)
        try:
            with suppress(ValueError):  # Empty, or its last writer was killed.
                notes = json.loads(os.pread(file, os.fstat(file).st_size, 0))
            yield notes
            os.ftruncate(file, os.pwrite(file, json.dumps(notes).encode(), 0))
        finally:
            fcntl.lockf(file, fcntl.LOCK_UN)
