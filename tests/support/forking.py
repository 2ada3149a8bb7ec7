"""Starts `ticketplan` as a fork of a process that has already imported it, since imports are most of a command's time.

Each is still a process of its own, with its own session, environment, signals and exit status. But the system shows
the fork server's command line and environment for it, so a test that looks at those must start `COLD`.
"""

import atexit
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from ticketplan.embedded.process import die_with_parent

MODULE = (sys.executable, "-P", "-m")
WARM = (*MODULE, "ticketplan")
PATCHED = (*MODULE, "benchmarks.chaos.safeguards")
COLD = (str(Path(sys.executable).with_name("ticketplan")),)

inherited_address = None
"""In a forked command, the server that it came from."""

# The server dies with the thread that started it, so that thread must last.
_starter = ThreadPoolExecutor(1)


def popen(command, *, env=None, cwd=None, stdin=None, stdout=None, stderr=None, start_new_session=False, **more):
    """As `subprocess.Popen`, to which it leaves whatever a fork could not do."""
    how = {"env": os.environ if env is None else env, "cwd": cwd, "stdin": stdin, "stdout": stdout, "stderr": stderr}
    if more or subprocess.PIPE in (stdout, stderr) or not _can_fork(command, how["env"]):
        return subprocess.Popen(command, start_new_session=start_new_session, **how, **more)
    return Forked(command, **how)


def run(command, *, env, cwd=None, **more):
    """As `subprocess.run` with `capture_output` and `text`."""
    if more or not _can_fork(command, env):
        return subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, **more)
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        with Forked(command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr) as process:
            status = process.wait()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(command, status, stdout.read(), stderr.read())


class Forked:
    """The part of `Popen` that tests and the crew use. The process is killed once this is closed or its owner dies."""

    def __init__(self, command, *, env, cwd, stdin, stdout, stderr):
        self.args, self.returncode, self.stdin = command, None, None
        self._line = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._line.connect(inherited_address or _starter.submit(_start_server).result())
        request = {"arguments": command[len(MODULE) :], "env": dict(env), "cwd": Path(cwd or ".").absolute()}
        with ExitStack() as stack:
            streams = [self._descriptor(*stream, stack) for stream in enumerate((stdin, stdout, stderr))]
            socket.send_fds(self._line, [json.dumps(request, default=os.fspath).encode()], streams)
        self.pid = self._hear()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._line.close()

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout=None):
        if self.returncode is None:
            waiting = select.poll()
            waiting.register(self._line, select.POLLIN)
            if not waiting.poll(None if timeout is None else timeout * 1000):
                raise subprocess.TimeoutExpired(self.args, timeout)
            self.returncode = self._hear()
            self._line.close()
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _hear(self):
        said = self._line.recv(32)
        assert said, "the fork server has died"
        return int(said)

    def _descriptor(self, number, stream, stack):
        if stream is None:
            return number
        if stream == subprocess.DEVNULL:
            opened = os.open(os.devnull, os.O_RDWR)
        elif stream == subprocess.PIPE:
            opened, ours = os.pipe()
            self.stdin = os.fdopen(ours, "wb")
        else:
            return stream.fileno()
        stack.callback(os.close, opened)
        return opened


def _read_at_start(environment):
    """The settings that Python reads before any code runs. The fork server sees to PYTHONPATH."""
    names = [name for name in environment if name.startswith(("PYTHON", "LC_", "LANG")) and name != "PYTHONPATH"]
    return {name: environment[name] for name in names}


_USUAL = _read_at_start(os.environ)


def _can_fork(command, environment):
    # On macOS the system's libraries do not survive a fork.
    is_ours = tuple(command[: len(WARM)]) in (WARM, PATCHED)
    return sys.platform == "linux" and is_ours and _read_at_start(environment) == _USUAL


@cache
def _start_server():
    folder = tempfile.TemporaryDirectory(prefix="ticketplan-forks-")
    address = f"{folder.name}/socket"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TICKETPLAN_")}
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "tests.support.fork_server"],
            env=environment | _USUAL | {"PYTHONPATH": str(Path(__file__).parents[2])},
            stdin=listener,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=die_with_parent(signal.SIGKILL),
        )

    @atexit.register
    def stop():
        server.kill()
        server.wait()
        folder.cleanup()

    return address
