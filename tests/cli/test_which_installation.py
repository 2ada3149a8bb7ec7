"""A command acts on the installation that was meant, or on none."""

import os
import subprocess
import sys

import pytest

from tests.support.tenant import ticketplan


@pytest.mark.parametrize(
    "command",
    [
        "pause",
        "restored",
        "status",
        "mode set shadow",
        "audit verify",
        "audit checkpoint",
        "audit public-key",
        "key revoke x",
        "user remove x",
        "parked list",
        "serve --port 0",
        "worker effects",
        "worker nlp",
    ],
)
def test_a_shell_that_lacks_the_urls_gets_no_new_installation(tmp_path, command):
    done = ticketplan(*command.split(), env={"TICKETPLAN_HOME": tmp_path / "home"}, status=2)

    assert "There is no installation" in done.stderr and "TICKETPLAN_DATABASE_URL" in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("lacking", "command"), [("DATABASE", "pause"), ("DATABASE", "migrate"), ("BROKER", "up --port 0")]
)
def test_one_url_is_not_made_up_to_two_with_an_embedded_server(bench, lacking, command):
    done = bench.cli(*command.split(), env={f"TICKETPLAN_{lacking}_URL": ""}, status=2)

    assert f"TICKETPLAN_{lacking}_URL is not" in done.stderr
    assert not bench.settings.home.exists()


def test_a_command_names_its_database_once_and_never_the_password(bench, database_url, postgres):
    url = database_url.replace("@", ":s3cret@")

    done = bench.cli("pause", "--json", env={"TICKETPLAN_DATABASE_URL": url})

    assert done.stderr == f"This was the database {url.rpartition('/')[2]} at 127.0.0.1:{postgres.port}.\n"


def test_setting_up_makes_a_home_that_git_ignores_and_that_later_commands_name(tmp_path):
    env = {"TICKETPLAN_HOME": tmp_path / "home"}
    ticketplan("key", "create", env=env)
    ticketplan("audit", "public-key", env=env)

    assert f"the embedded installation in {tmp_path / 'home'}" in ticketplan("pause", env=env).stderr
    staged = subprocess.check_output("git init -q && git add -A && git ls-files", shell=True, cwd=tmp_path, text=True)
    assert staged == "home/.gitignore\n"


@pytest.mark.parametrize("terminal", [True, False])
def test_up_prints_its_admin_link_only_to_a_terminal(bench, terminal):
    ours, its = os.openpty() if terminal else os.pipe()
    env = os.environ | {name: str(value) for name, value in bench.env.items()}
    command = [sys.executable, "-P", "-m", "ticketplan", "up", "--port", "0"]
    with subprocess.Popen(command, env=env, stdout=its, stderr=subprocess.DEVNULL) as up, os.fdopen(ours) as output:
        os.close(its)
        try:
            said = ""
            while "Ctrl-C" not in said and (line := output.readline()):
                said += line
        finally:
            up.terminate()

    assert "Ticketplan is up" in said
    assert (bench.count("sign_in_links"), "/console/" in said, "user link" in said) == (
        terminal,
        terminal,
        not terminal,
    )
