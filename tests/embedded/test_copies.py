"""A home folder that is copied back is a restore. One that is moved is not."""

import subprocess

import pytest

from tests.support.tenant import ticketplan


@pytest.mark.parametrize("copy", ["cp -a backup/. home", "rm -r home && cp -a backup home"])
def test_a_home_that_is_copied_back_is_noticed_once_and_one_that_is_moved_is_not(tmp_path, copy):
    def restored_at(home):
        [state] = ticketplan("pause", "--json", env={"TICKETPLAN_HOME": tmp_path / home}).json
        return state["restored_at"]

    ticketplan("migrate", env={"TICKETPLAN_HOME": tmp_path / "first"})
    subprocess.run("cp -a first backup && mv first home", shell=True, check=True, cwd=tmp_path)
    assert restored_at("home") is None

    subprocess.run(copy, shell=True, check=True, cwd=tmp_path)

    assert restored_at("home") == restored_at("home") is not None
