"""Real servers for tests, each on a free loopback port with its data in a temporary folder.

Each has `.url`, and `.stop()`, `.kill()` and `.start()`, which keep the port and the data.
"""

import os
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.waiting import wait_until
from ticketplan.embedded.postgres import DATABASE, ROLE, Postgres
from ticketplan.embedded.process import Server, die_with_parent
from ticketplan.embedded.programs import SERVER_SPECS, install
from ticketplan.embedded.redis import Redis

# A server dies with the thread that started it, so one thread that lasts starts them all.
_starter = ThreadPoolExecutor(1)


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Running:
    def __init__(self, server, port, url):
        self.server = server
        self.port = port
        self.url = url

    def start(self):
        if not self.server.is_alive():
            _starter.submit(self.server.launch).result()
        wait_until(lambda: not self.server.is_alive() or self.server.is_ready(), 120, f"{self.server.name} to start")
        if not self.server.is_alive():
            raise self.server.failure()

    def stop(self):
        family = self.processes()
        self.server.stop()
        wait_until(lambda: not any(map(is_running, family)), what=f"{self.server.name} to stop")

    def kill(self):
        """kill -9 of the server and all its children."""
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.stop()

    def processes(self):
        if not self.server.is_alive():
            return []
        main = psutil.Process(self.server.process.pid)
        return [main, *main.children(recursive=True)]


class RunningRabbit(Running):
    def upgrade(self, version):
        self.ctl("enable_feature_flag", "all")
        self.stop()
        self.server.bin = _rabbit_programs(version) / "bin"
        self.server.environment["PATH"] = f"{self.server.bin}:{os.defpath}"
        self.start()

    def ctl(self, *arguments):
        """Run rabbitmqctl and return what it printed."""
        command = [self.server.bin / "rabbitmqctl", "--quiet", *arguments]
        done = subprocess.run(command, env=self.server.environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


class Rabbit(Server):
    name = "RabbitMQ"
    stop_signal = signal.SIGTERM

    def __init__(self, prefix, folder, port, node_port, epmd_port, more=""):
        super().__init__(prefix, folder)
        self.port = port
        folder.mkdir()
        (folder / "plugins").write_text("[].\n")
        (folder / "rabbitmq.conf").write_text(f"listeners.tcp.1 = 127.0.0.1:{port}\nlog.console = true\n{more}")
        erlang = "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none"
        self.environment = {
            "PATH": f"{self.bin}:{os.defpath}",
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(epmd_port),
            # Also reaches the short-lived nodes that RabbitMQ starts by itself.
            "ERL_AFLAGS": erlang,
            "ERL_CRASH_DUMP_SECONDS": "0",
            "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": str(node_port),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_CONF_ENV_FILE": str(folder / "rabbitmq-env.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder / "log"),
        }

    def run(self, program, *arguments):
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [self.bin / program, *arguments],
                env=self.environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=die_with_parent(signal.SIGTERM),
            )

    def launch(self):
        self.log.write_text("")
        self.process = self.run("rabbitmq-server")

    def is_ready(self):
        return b"Server startup complete" in self.log.read_bytes()


@contextmanager
def _started(running):
    try:
        running.start()
        yield running
    finally:
        running.stop()


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="ticketplan-test-") as folder:
        yield Path(folder)


@contextmanager
def postgres(**settings):
    """`.url` is a superuser's. Any role may log in without a password."""
    [port] = free_ports(1)
    with _folder() as folder:
        prefix = install("servers", SERVER_SPECS)
        server = Postgres(prefix, folder / "postgres", listen_addresses="127.0.0.1", port=port, **settings)
        with _started(Running(server, port, f"postgresql://{ROLE}@127.0.0.1:{port}/{DATABASE}")) as running:
            yield running


@contextmanager
def redis(**settings):
    [port] = free_ports(1)
    with _folder() as folder:
        server = Redis(install("servers", SERVER_SPECS), folder / "redis", bind="127.0.0.1", port=port, **settings)
        with _started(Running(server, port, f"redis://127.0.0.1:{port}/0")) as running:
            yield running


def _rabbit_programs(version):
    return install("rabbitmq", [f"rabbitmq-server {version}.*"])


@contextmanager
def rabbitmq(version="4", configuration=""):
    port, node_port, epmd_port = free_ports(3)
    with _folder() as folder:
        server = Rabbit(_rabbit_programs(version), folder / "rabbitmq", port, node_port, epmd_port, configuration)
        # Left to itself, Erlang starts a name server that listens on every interface and never ends.
        epmd = _starter.submit(server.run, "epmd").result()
        try:
            with _started(RunningRabbit(server, port, f"amqp://guest:guest@127.0.0.1:{port}//")) as running:
                yield running
        finally:
            epmd.kill()
            epmd.wait()
