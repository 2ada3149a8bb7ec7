import hashlib
import io
import json
import os
import stat
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from rattler import Subdir

from tests.support.listening import on_loopback
from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.embedded.programs import default_cache_dir, install

PACKAGE = "greeter-1.0-0.tar.bz2"
INSTALL = """
import sys
from pathlib import Path
from ticketplan.embedded.programs import install

install("greeter", ["greeter 1.*"], Path(sys.argv[1]))
print("rattler" in sys.modules)
"""


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith(PACKAGE):
            self.server.downloads += 1
            self.server.asked.set()
            self.server.may_answer.wait()
        super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A channel on loopback with one package."""
    record = {"name": "greeter", "version": "1.0", "build": "0", "build_number": 0, "depends": []}
    files = {"info/index.json": json.dumps(record), "info/files": "bin/greet\n", "bin/greet": "#!/bin/sh\necho hello\n"}
    channel = tmp_path / "channel"
    for subdir in ("noarch", str(Subdir.current())):
        (channel / subdir).mkdir(parents=True)
        (channel / subdir / "repodata.json").write_text('{"packages": {}}')
    package = channel / "noarch" / PACKAGE
    with tarfile.open(package, "w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    record["sha256"] = hashlib.sha256(package.read_bytes()).hexdigest()
    (channel / "noarch" / "repodata.json").write_text(json.dumps({"packages": {PACKAGE: record}}))

    with on_loopback(partial(Handler, directory=channel)) as server:
        server.downloads, server.asked, server.may_answer = 0, threading.Event(), threading.Event()
        server.may_answer.set()
        monkeypatch.setenv("TICKETPLAN_CONDA_CHANNEL", f"http://127.0.0.1:{server.server_port}/")
        yield server
        server.may_answer.set()


def greeting(cache):
    return subprocess.check_output([install("greeter", ["greeter 1.*"], cache) / "bin" / "greet"], text=True)


def test_programs_are_fetched_once_however_many_ask_at_once(mirror, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(greeting, [tmp_path / "cache"] * 4)) == ["hello\n"] * 4
    assert mirror.downloads == 1


def test_a_warm_cache_does_not_even_import_the_installer(mirror, tmp_path):
    command = [sys.executable, "-c", INSTALL, tmp_path / "cache"]
    assert [subprocess.check_output(command, text=True) for _ in range(2)] == ["True\n", "False\n"]


def test_an_install_that_was_killed_is_done_again(mirror, tmp_path):
    mirror.may_answer.clear()
    with subprocess.Popen([sys.executable, "-c", INSTALL, tmp_path / "cache"]) as process:
        asked = mirror.asked.wait(60)
        process.kill()
    assert asked
    mirror.may_answer.set()
    assert greeting(tmp_path / "cache") == "hello\n"


def test_a_cache_that_was_moved_is_filled_again(mirror, tmp_path):
    greeting(tmp_path / "cache")
    assert greeting((tmp_path / "cache").rename(tmp_path / "moved")) == "hello\n"
    assert mirror.downloads == 2


@pytest.mark.parametrize("umask", [0, 0o077])
def test_all_may_run_the_programs_and_only_their_owner_may_change_them(mirror, tmp_path, umask):
    cache = tmp_path / "cache"
    subprocess.run([sys.executable, "-c", INSTALL, cache], umask=umask, check=True)
    program = install("greeter", ["greeter 1.*"], cache) / "bin" / "greet"
    way_there = [path for path in (program, *program.parents) if path.is_relative_to(cache)]
    assert {stat.S_IMODE(path.stat().st_mode) for path in way_there} == {0o755}


def test_a_mirror_that_is_down_gives_one_line_without_its_password(mirror, tmp_path, monkeypatch):
    mirror.shutdown()
    mirror.server_close()
    monkeypatch.setenv("TICKETPLAN_CONDA_CHANNEL", f"http://me:hunter2@127.0.0.1:{mirror.server_port}/")
    with pytest.raises(OutageError, match=r"^cannot fetch greeter.*TICKETPLAN_DATABASE_URL.*$") as caught:
        greeting(tmp_path / "cache")
    assert "hunter2" not in str(caught.value)


def test_a_cache_that_cannot_be_written_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="TICKETPLAN_CACHE_DIR"):
        greeting(tmp_path / "file")


@pytest.mark.skipif(sys.platform != "linux", reason="the folders are Linux's")
def test_the_cache_is_the_setting_or_else_depends_on_the_user(monkeypatch, tmp_path):
    monkeypatch.delenv("TICKETPLAN_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert default_cache_dir() == tmp_path / "ticketplan"
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert default_cache_dir() == Path("/var/cache/ticketplan")
    monkeypatch.setenv("TICKETPLAN_CACHE_DIR", str(tmp_path))
    assert default_cache_dir() == tmp_path


def test_caches_that_reach_one_folder_by_a_link_share_one_install(mirror, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    in_use = install("greeter", ["greeter 1.*"], first) / "in-use"
    in_use.touch()
    second.mkdir()
    (second / "programs").symlink_to(first / "programs")

    assert [greeting(cache) for cache in (second, first, second)] == ["hello\n"] * 3
    assert (mirror.downloads, in_use.exists()) == (1, True)


def test_programs_that_were_installed_under_another_path_are_left_to_whoever_runs_them(mirror, tmp_path):
    in_use = (install("greeter", ["greeter 1.*"], tmp_path / "cache") / "bin").relative_to(
        tmp_path / "cache"
    ) / "in-use"
    (tmp_path / "cache" / in_use).touch()
    mounted = (tmp_path / "cache").rename(tmp_path / "mounted")

    assert [greeting(mounted), greeting(mounted)] == ["hello\n"] * 2
    assert (mirror.downloads, (mounted / in_use).exists()) == (2, True)
