"""An installation as its users see it: the command line and HTTP. Nothing here imports Ticketplan."""

import json
import os
import signal
import subprocess
import tempfile
import urllib.request
from contextlib import suppress

from tests.support.waiting import wait_until

CUSTOMER = "customer@example.test"
_PATIENCE = 180


def request_for(ticket, order, text="Please refund my order {}. I want my money back."):
    author = {"role": "customer", "email": CUSTOMER, "verified": True}
    head = {"specversion": "1.0", "id": f"{ticket}/1", "source": "shop", "type": "ticket.created", "subject": ticket}
    return head | {"data": {"body": text.format(order), "author": author}}


class Installation:
    """In embedded mode. What it starts is stopped when it is left."""

    def __init__(self, program, home, shop_url):
        self.url = self.key = None
        self._program, self._folder, self._started = program, home.parent, {}
        connections = self._folder / "connections.yaml"
        connections.write_text(json.dumps({"connections": {"shop": {"kind": "http", "url": shop_url}}}))
        settings = {"HOME": str(home), "CONNECTIONS": str(connections), "USER": "lead-1"}
        self._environment = os.environ | {f"TICKETPLAN_{name}": value for name, value in settings.items()}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(*reversed(self._started))

    def run(self, *arguments):
        """Gives what the command printed."""
        how = {"env": self._environment, "cwd": self._folder, "capture_output": True, "text": True}
        done = subprocess.run([self._program, *arguments], timeout=_PATIENCE, **how)
        assert done.returncode == 0, f"{arguments} ended with {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def start(self, name, *arguments, ready=None):
        """Waits for the first line of its output that holds `ready`, and gives it."""
        with tempfile.NamedTemporaryFile("w", dir=self._folder, prefix=name, suffix=".log", delete=False) as log:
            how = {"env": self._environment, "cwd": self._folder, "stdout": log, "stderr": log}
            process = self._started[name] = subprocess.Popen([self._program, *arguments], start_new_session=True, **how)

        def greeting():
            said = (self._folder / log.name).read_text()
            assert process.poll() is None, said
            return next((line for line in said.split("\n")[:-1] if ready in line), None)

        return ready and wait_until(greeting, _PATIENCE, f"{name} to start")

    def serve(self, command):
        """With `up` or `serve`."""
        greeting = json.loads(self.start(command, command, "--port", "0", "--json", ready='"url"'))
        self.url = greeting["url"]
        return greeting

    def stop(self, *names):
        for name in names:
            process = self._started.pop(name)
            process.terminate()
            process.wait(_PATIENCE)

    def signal(self, name, number):
        with suppress(ProcessLookupError):
            os.killpg(self._started[name].pid, number)

    def kill(self, name):
        self.signal(name, signal.SIGKILL)
        self._started.pop(name).wait()

    def ask(self, path, body=None):
        """A POST if there is a body."""
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        with urllib.request.urlopen(urllib.request.Request(f"{self.url}/v1/{path}", content, headers)) as answer:
            return json.load(answer)

    def tickets(self):
        return {one["ticket"]: one for one in self.ask("tickets?limit=500")["items"]}

    def replies(self, ticket):
        said = self.ask(f"tickets/{ticket}/conversation?public=true")["items"]
        return [one["body"] for one in said if one["role"] != "customer"]

    def come_to_rest(self, tickets):
        def rested():
            now = self.tickets()
            return all(one in now and now[one]["outcome"] != "working" for one in tickets) and now

        return wait_until(rested, _PATIENCE, f"{', '.join(tickets)} to come to rest")
