"""DBOS: a queued workflow of seven steps. Its extraction is a plain step, which spares it a second queue."""

import os
import signal

from dbos import DBOS

from benchmarks.pipeline import steps


def main():
    config = {"name": "peer", "system_database_url": os.environ["DATABASE_URL"], "application_version": "1"}
    DBOS(config=config | {"executor_id": str(os.getpid()), "log_level": "ERROR"})
    ingest, extract, plan, act = (DBOS.step()(step) for step in (steps.ingest, steps.extract, steps.plan, steps.act))

    @DBOS.workflow(name="ticket")
    def work(raw):
        ticket = plan(extract(ingest(raw)))
        while ticket["steps"]:
            ticket = act(ticket)

    DBOS.launch()
    concurrency, polling = int(os.environ["CONCURRENCY"]), float(os.environ["POLLING"])
    DBOS.register_queue("tickets", worker_concurrency=concurrency, polling_interval_sec=polling)
    print("ready", flush=True)
    signal.pause()


if __name__ == "__main__":
    main()
