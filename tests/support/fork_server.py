"""The process that `forking` asks for forks. Its standard input is the socket on which it listens."""

import atexit
import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace

from tests.support import forking
from ticketplan import supervisor

# These run when imported, or load libraries that start threads, which a fork would lose.
LEFT_OUT = (
    "ticketplan.__main__",
    *(
        f"ticketplan.nlp.local.{name}"
        for name in ("bert", "converter", "deberta", "encoder", "entailment", "downloader", "graph", "runtime")
    ),
    "ticketplan.nlp.drafting.entailment_check",
    "ticketplan.evaluation.judges.fact_checker",
    "ticketplan.nlp.heads.calibration",
    "ticketplan.nlp.heads.trainer",
)
# What the libraries would import on first use.
LIBRARIES = [
    "celery.app.amqp",
    "celery.apps.worker",
    "celery.concurrency.prefork",
    "celery.worker.components",
    "celery.worker.consumer",
    "kombu.transport.pyamqp",
    "kombu.transport.redis",
    "openai.resources.chat",
    "openai.resources.models",
    "rich.progress",
]
LONGEST_REQUEST = 1024 * 1024


def preload():
    found = pkgutil.walk_packages(import_module("ticketplan").__path__, "ticketplan.")
    for name in [module.name for module in found] + LIBRARIES:
        if not name.startswith(LEFT_OUT):
            # A broken module fails again in the command that needs it, where its test can show it.
            with suppress(Exception):
                import_module(name)


def next_caller(listener):
    """Returns in a new process for each caller."""
    while True:
        line, _ = listener.accept()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        if not os.fork():
            listener.close()
            return line
        line.close()


def mind(pid, line):
    """Tells the caller the command's exit status, and kills the command if the caller goes first."""

    def watch():
        with suppress(OSError):
            line.recv(1)
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    with suppress(OSError):
        line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os._exit(0)


def become(request, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # The old ones remember what kind of file they were opened on.
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    sys.path[:0] = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv[1:] = request["arguments"][1:]
    # The workers that a command starts are forks too.
    supervisor.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": forking.popen})


def run_command(module, statuses):
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        statuses.append(ending.code or 0)
        raise


def leave_early(statuses):
    """Once threads have ended and the other exit handlers have run. Freeing the modules would copy all their pages."""
    if statuses and isinstance(statuses[0], int):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(statuses[0])


def main():
    statuses = []
    atexit.register(leave_early, statuses)
    listener = socket.socket(fileno=os.dup(0))
    forking.inherited_address = listener.getsockname()
    gc.disable()
    preload()
    gc.freeze()
    gc.enable()

    line = next_caller(listener)
    request, streams, *_ = socket.recv_fds(line, LONGEST_REQUEST, 3)
    if pid := os.fork():
        for stream in (0, *streams):
            os.close(stream)
        mind(pid, line)
    os.setsid()
    line.send(b"%d" % os.getpid())
    line.close()
    become(request := json.loads(request), streams)
    run_command(request["arguments"][0], statuses)


if __name__ == "__main__":
    main()
