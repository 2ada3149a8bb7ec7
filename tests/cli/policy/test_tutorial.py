"""Follows docs/tutorial.md as a reader would: its edits and its commands, in order."""

import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.support.tenant import ticketplan
from tests.support.waiting import wait_until

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorial.md"


def squeezed(text):
    return " ".join(text.split())


def edit(folder, block):
    header, *lines = block.splitlines(keepends=True)
    file = folder / header[4:].strip()
    old, new = ("".join(line[1:] for line in lines if line[0] in marks) for marks in (" -", " +"))
    if header.startswith("+++"):
        file.write_text(new)
        return
    text = file.read_text()
    assert text.count(f"\n{old}") == 1, f"{file.name} should have these lines once:\n{old}"
    file.write_text(text.replace(f"\n{old}", f"\n{new}"))


def serve(folder, arguments, stack):
    """The stand-in for the shop, whose third argument is its port."""
    server = stack.enter_context(subprocess.Popen([sys.executable, *arguments], cwd=folder))
    stack.callback(server.terminate)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(arguments[2]))) == 0

    wait_until(listens)


def run(folder, env, session, stack):
    line, *quoted = session.splitlines()
    program, *arguments = shlex.split(line, comments=True)
    if program == "python3":
        serve(folder, arguments[:-1], stack)
        return program
    assert program == "ticketplan"
    typed = "".join(f"{one.removeprefix('you> ')}\n" for one in quoted if one.startswith("you> "))
    status = re.search(r"# exit status (\d)", line)
    done = ticketplan(*arguments, env=env, cwd=folder, input=typed, status=int(status[1]) if status else 0)
    assert quoted, f"the tutorial shows no output for {line}"
    for expected in quoted:
        assert squeezed(expected) in squeezed(done.stdout + done.stderr), f"{line}\n{done.stdout}"
    return arguments[1] if arguments[0] == "policy" else arguments[0]


def test_the_tutorial_takes_a_reader_from_a_return_to_a_rollback(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    env = {"TICKETPLAN_HOME": tmp_path / "home"}
    commands = set()
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", TUTORIAL.read_text(), re.DOTALL | re.MULTILINE)
    with ExitStack() as stack:
        for language, block in blocks:
            assert language in ("diff", "console"), "a block that this test would not follow"
            if language == "diff":
                edit(folder, block)
            else:
                commands |= {run(folder, env, one, stack) for one in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]}
    assert commands >= {"chat", "init", "check", "test", "run", "diff", "publish", "explain", "rollback", "history"}
    assert len((folder / "returns.yaml").read_text().splitlines()) <= 27
