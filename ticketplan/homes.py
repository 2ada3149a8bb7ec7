"""Makes the home folder, which holds keys and customers' text."""

import os
from contextlib import suppress
from pathlib import Path

# By name, since the home may be a folder that holds other things too.
_PRIVATE = [
    "servers/",
    "deployments/",
    "checkpoints/",
    "signing-key.pem",
    "token-secret",
    "workers.log*",
    "connections.yaml",
]


def prepare_home(home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if home.stat().st_uid != os.geteuid():
        return
    # A folder with other things in it, such as /tmp, is not ours to close.
    if not any(home.iterdir()):
        home.chmod(0o700)
    with suppress(OSError), (home / ".gitignore").open("x") as file:
        file.writelines(f"/{name}\n" for name in _PRIVATE)
