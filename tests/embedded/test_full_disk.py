"""On a small file system that only the test's own processes see."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
mount -t tmpfs -o size={size} small "$TICKETPLAN_HOME" || exit 77
{before}
"$0" -P -m ticketplan migrate
"""
FILL = '"$0" -P -m ticketplan migrate >/dev/null 2>&1; cat /dev/zero >"$TICKETPLAN_HOME/ballast" 2>/dev/null'


@pytest.mark.parametrize(("size", "before"), [("4k", ""), ("20m", ""), ("100m", FILL)], ids=["full", "small", "filled"])
def test_a_start_on_a_full_disk_names_the_cause(tmp_path, size, before):
    namespace = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"])]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    command = [*namespace, "sh", "-c", SCRIPT.format(size=size, before=before), sys.executable]

    done = subprocess.run(command, env=os.environ | {"TICKETPLAN_HOME": str(tmp_path)}, capture_output=True, text=True)

    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "No space left on device" in done.stderr and str(tmp_path) in done.stderr
