"""A real Prometheus, and the rules that it loads."""

import json
import subprocess
from contextlib import contextmanager

import httpx2

from tests.deploy.chart import CHART, read_yaml
from tests.support.servers import free_ports
from tests.support.waiting import wait_until
from ticketplan.embedded.programs import install

RULES = CHART / "files/alerts.yaml"
ALERTS = {rule["alert"]: rule for group in read_yaml(RULES)["groups"] for rule in group["rules"]}


@contextmanager
def scraping(targets, folder):
    """`targets` are the roles' addresses. Gives a function that calls Prometheus' API."""
    jobs = [
        {"job_name": f"ticketplan-{role}", "static_configs": [{"targets": [url.split("/")[2]]}]}
        for role, url in targets.items()
    ]
    often = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    (folder / "config").write_text(json.dumps({"global": often, "rule_files": [str(RULES)], "scrape_configs": jobs}))
    [port] = free_ports(1)
    flags = [
        f"--config.file={folder}/config",
        f"--storage.tsdb.path={folder}",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    with (folder / "log").open("wb") as log, httpx2.Client(trust_env=False, timeout=30) as client:
        server = subprocess.Popen(
            [install("prometheus", ["prometheus"]) / "bin/prometheus", *flags], stdout=log, stderr=log
        )

        def ask(path, **parameters):
            answer = client.get(f"http://127.0.0.1:{port}/api/v1/{path}", params=parameters)
            assert answer.is_success, answer.text
            return answer.json()["data"]

        try:
            wait_until(lambda: "ready to receive" in (folder / "log").read_text(), 60, "Prometheus to start")
            yield ask
        finally:
            server.kill()
            server.wait()
