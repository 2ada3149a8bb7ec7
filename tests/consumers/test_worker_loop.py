import sys
import threading

import pytest

from ticketplan.consumers.worker_loop import Stopping, WorkerLoop


def test_a_pause_ends_wherever_in_it_a_signal_handler_asks_to_stop():
    loop, ended = WorkerLoop(), threading.Event()

    def pause():
        # As a handler does, this runs in the pausing thread, between any two of its calls.
        sys.setprofile(lambda *_: loop.stop())
        with pytest.raises(Stopping):
            loop.pause(60)
        ended.set()

    threading.Thread(target=pause, daemon=True).start()

    assert ended.wait(10)
