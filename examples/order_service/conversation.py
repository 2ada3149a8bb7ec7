"""A customer gets a refund from the `refunds` starter, over several turns. `scripts/demo` shows this.

The workers and the model are real, and the refund is really made, in the example order service. All of it runs in a
temporary home, so it touches no installation and can be run again.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from server import Handler, OrderService

from ticketplan.policy_files import STARTERS

SAID = (
    "The mug came with a crack, and I would like my money back.",
    "It is order AB-100001.",
    "Yes, please.",
)


def main() -> int:
    Handler.log_message = lambda *_: None
    # The other settings may name a deployment.
    env = {k: v for k, v in os.environ.items() if not k.startswith("TICKETPLAN_") or k == "TICKETPLAN_CACHE_DIR"}
    with OrderService("127.0.0.1", 0) as service, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        shop = {"kind": "http", "url": f"http://127.0.0.1:{service.server_port}"}
        connections = Path(folder, "connections.yaml")
        connections.write_text(json.dumps({"connections": {"shop": shop}}))
        chat = [sys.executable, "-m", "ticketplan", "chat", "--policy", STARTERS / "refunds", "--live"]
        print("\nA request, settled in conversation by the refunds starter, in a temporary home:", flush=True)
        done = subprocess.run(
            [*chat, "--email", "customer1@example.test", "--verified"],
            input="\n".join(SAID),
            text=True,
            cwd=folder,
            env=env | {"TICKETPLAN_HOME": str(Path(folder, "home")), "TICKETPLAN_CONNECTIONS": str(connections)},
            check=False,
        )
        service.shutdown()
    for refund in service.shop.refunds:
        print(f"The order service has refunded {refund['amount']} {refund['currency']} for {refund['order']}.")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
