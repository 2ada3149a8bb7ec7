"""Ticketplan as `ticketplan up` runs it, with the retail starter, spoken to over HTTP."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from ticketplan.client import Client
from ticketplan.embedded.process import die_with_parent
from ticketplan.policy_files import STARTERS

_PATIENCE = 600  # the first message waits for the model to be fetched and trained


@contextmanager
def running(shop_url):
    """Gives a client. Of the caller's settings only the cache counts, so the model is the embedded one."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("TICKETPLAN_") or k == "TICKETPLAN_CACHE_DIR"}
    program = [sys.executable, "-P", "-m", "ticketplan"]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        connections = Path(folder, "connections.yaml")
        connections.write_text(json.dumps({"connections": {"shop": {"kind": "http", "url": shop_url}}}))
        env = kept | {"TICKETPLAN_HOME": str(Path(folder, "home")), "TICKETPLAN_CONNECTIONS": str(connections)}
        up = [*program, "up", "--json", "--port", "0", "--policy", STARTERS / "retail"]
        how = {"env": env, "stdout": subprocess.PIPE, "stderr": log}
        with subprocess.Popen(up, preexec_fn=die_with_parent(signal.SIGTERM), **how) as everything:
            try:
                if not (greeting := everything.stdout.readline()):
                    log.seek(0)
                    raise SystemExit(f"Ticketplan did not start.\n{log.read()[-2000:]}")
                create = [*program, "key", "create", "--scope", "events", "--scope", "read"]
                key = subprocess.run(create, check=True, text=True, **how).stdout
                with Client(json.loads(greeting)["url"], key, timeout=120) as client:
                    yield client
            finally:
                everything.terminate()


class Ticket:
    def __init__(self, client, email):
        self._client, self._email, self._id = client, email, uuid.uuid4().hex
        self._kind, self._seen = "ticket.created", 0
        self.handed_off = False

    def say(self, text):
        """Waits until the ticket is at rest, and gives what the customer was sent."""
        author = {"role": "customer", "email": self._email, "verified": True}
        envelope = {"specversion": "1.0", "id": uuid.uuid4().hex, "source": "retail", "subject": self._id}
        self._client.send(envelope | {"type": self._kind, "data": {"body": text, "author": author}})
        self._kind, deadline = "ticket.message", time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            time.sleep(0.25)
            if (ticket := self._client.ticket(self._id))["outcome"] != "working":
                new, self._seen = ticket["replies"][self._seen :], len(ticket["replies"])
                self.handed_off = ticket["outcome"] == "handed_off"
                return "\n\n".join(new)
        raise SystemExit(f"A message was not answered within {_PATIENCE} seconds.")
