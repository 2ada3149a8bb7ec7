"""A real Request Tracker from Debian's packages, on SQLite and loopback."""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from tests.connectors.loopback import SECRET, Answer, Loopback
from tests.support.waiting import wait_until
from ticketplan.embedded.process import die_with_parent

_RT = Path("/usr/share/request-tracker5")
_SCRIP = Path(__file__).parents[2] / "examples" / "request-tracker" / "webhook.pl"

_CONFIG = """
Set($rtname, 'example.test');
Set($Organization, 'example.test');
Set($WebDomain, '127.0.0.1');
Set($WebPort, {port});
Set($Timezone, 'Asia/Tokyo');
Set($DatabaseType, 'SQLite');
Set($DatabaseName, '{folder}/rt.sqlite');
Set($CorrespondAddress, 'support@example.test');
Set($CommentAddress, 'comments@example.test');
Set($MailCommand, 'sendmailpipe');
Set($SendmailPath, '{folder}/sendmail');
Set($LogToSyslog, undef);
Set($LogToSTDERR, 'warning');
Set($BcryptCost, 4);
Set(%GnuPG, Enable => 0);
Set(%SMIME, Enable => 0);
Set($TicketplanWebhook, '{webhook}');
Set($TicketplanSecret, '{secret}');
$RT::MasonDataDir = '{folder}/mason';
$RT::MasonSessionDir = '{folder}/sessions';
1;
"""
_SENDMAIL = """#!/bin/sh
cd "$(dirname "$0")" && [ ! -e down ] && { cat; printf '\\0'; } >>outbox
"""


class RtServer:
    def __init__(self, url, tokens, folder, receiver):
        self.url, self.tokens, self.folder, self.receiver = url, tokens, folder, receiver
        self.client = httpx2.Client(base_url=url, timeout=60, trust_env=False, headers={"Connection": "close"})

    def call(self, user, method, path, body=None, **query):
        headers = {"Authorization": f"token {self.tokens[user]}"}
        answer = self.client.request(method, f"/REST/2.0{path}", json=body, params=query, headers=headers)
        assert answer.is_success, answer.text
        return answer.json()

    def mail(self, message):
        """Delivers it as rt-mailgate does, and gives the ticket."""
        form = {"queue": "General", "action": "correspond", "message": message.as_string()}
        answer = self.client.post("/REST/1.0/NoAuth/mail-gateway", data=form)
        assert answer.text.startswith("ok"), answer.text
        return str(self.receiver.requests[-1].body["ticket_id"])

    def outbox(self):
        """Every mail that RT has sent."""
        return (self.folder / "outbox").read_bytes().split(b"\0")[:-1]


@contextmanager
def request_tracker(folder):
    if not (_RT / "libexec" / "rt-server").exists():
        pytest.skip("Request Tracker is not installed; scripts/install-request-tracker does that on Debian")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    for name in ("mason", "sessions", "conf.d"):
        (folder / name).mkdir()
    (folder / "outbox").touch()
    (folder / "sendmail").write_text(_SENDMAIL)
    (folder / "sendmail").chmod(0o755)
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment |= {"RT_SITE_CONFIG": str(folder / "RT_SiteConfig.pm"), "RT_SITE_CONFIG_DIR": str(folder / "conf.d")}

    def run(*command):
        done = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stderr
        return done.stdout

    with Loopback(lambda _: Answer(202)) as receiver, (folder / "rt.log").open("wb") as log:
        config = _CONFIG.format(port=port, folder=folder, webhook=receiver.url, secret=SECRET)
        (folder / "RT_SiteConfig.pm").write_text(config)
        run("/usr/sbin/rt-setup-database-5", "--action", "init", "--dba", "", "--dba-password", "")
        tokens = json.loads(run("perl", f"-I{_RT}/lib", Path(__file__).with_name("rt_seed.pl"), _SCRIP))
        process = subprocess.Popen(
            [_RT / "libexec" / "rt-server", "--host", "127.0.0.1", "--port", str(port), "--max-workers", "1"],
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
            preexec_fn=die_with_parent(signal.SIGTERM),
        )
        server = RtServer(f"http://127.0.0.1:{port}", tokens, folder, receiver)

        def answers():
            assert process.poll() is None, (folder / "rt.log").read_text()
            with suppress(httpx2.TransportError):
                return server.call("alice", "GET", "/rt")

        try:
            wait_until(answers, 120, "Request Tracker to start")
            yield server
        finally:
            server.client.close()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
