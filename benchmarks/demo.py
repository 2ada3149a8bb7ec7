"""The wall time of a warm `scripts/demo`, and the peak memory of all of embedded mode.

Warm means that packages, programs and the model are cached. Each round has a new home, so the database is created and
all 30 tickets are worked every time. With an option the demo leaves out its conversation, and `tickets_seconds` and
the memory are measured so.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from tests.support.processes import processes_of
from ticketplan.policy_files import STARTER

DEMO = Path(__file__).parents[1] / "scripts" / "demo"
ROUNDS = 3
MB = 1024 * 1024


@contextmanager
def new_home() -> Iterator[tuple[Path, dict[str, Any]]]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith("TICKETPLAN_") or k == "TICKETPLAN_CACHE_DIR"}
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home")
        yield home, {"env": kept | {"TICKETPLAN_HOME": str(home)}, "stderr": subprocess.DEVNULL}


def demo_seconds(*options: str) -> float:
    with new_home() as (_, how):
        began = time.perf_counter()
        subprocess.run([DEMO, *options], stdout=subprocess.DEVNULL, check=True, **how)
        return time.perf_counter() - began


def peak_megabytes() -> dict[str, int]:
    """Of `up`, which runs every role, and of the demo that it works, with nothing trained beforehand."""
    peaks = {"pss": 0, "rss": 0}
    with new_home() as (home, how):
        policy = shutil.copytree(STARTER.parent, home.with_name("policy"))
        with (policy / "intent.csv").open("a") as examples:
            examples.write(f"Reference {uuid.uuid4()},other\n")
        up = [sys.executable, "-m", "ticketplan", "up", "--json", "--policy", policy]
        with subprocess.Popen(up, stdout=subprocess.PIPE, **how) as everything:
            everything.stdout.readline()
            demo = subprocess.Popen([DEMO, "--json"], stdout=subprocess.DEVNULL, **how)
            while demo.poll() is None:
                sizes = []
                for member in processes_of(home):
                    with suppress(psutil.Error):
                        sizes.append(member.memory_full_info())
                peaks = {kind: max(peak, sum(getattr(size, kind) for size in sizes)) for kind, peak in peaks.items()}
                time.sleep(0.2)
            everything.terminate()
    if demo.returncode:
        raise SystemExit("scripts/demo failed; run it to see why")
    return {f"peak_{kind}_mb": round(peak / MB) for kind, peak in peaks.items()}


def main() -> None:
    demo_seconds()
    seconds = [demo_seconds() for _ in range(ROUNDS)]
    figures = {"median_seconds": round(statistics.median(seconds), 1), "slowest_seconds": round(max(seconds), 1)}
    figures["tickets_seconds"] = round(statistics.median(demo_seconds("--json") for _ in range(ROUNDS)), 1)
    figures |= peak_megabytes()
    print(json.dumps(figures) if "--json" in sys.argv else "\n".join(f"{k:16} {v}" for k, v in figures.items()))


if __name__ == "__main__":
    main()
