"""Plain Celery: each step is a task that sends the next. Late acknowledgements, so that a crash loses nothing."""

import os

from celery import Celery

from benchmarks.pipeline import steps


def celery_app(url, prefix):
    app = Celery("peer", broker=url, set_as_current=False)
    app.conf.update(
        task_default_queue=f"{prefix}.work",
        task_routes={"extract": f"{prefix}.nlp"},
        task_acks_late=True,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=int(os.environ.get("PREFETCH", 4)),
    )
    return app


def main():
    prefix = os.environ["PREFIX"]
    app = celery_app(os.environ["BROKER_URL"], prefix)

    @app.task(name="ingest")
    def ingest(raw):
        extract.delay(steps.ingest(raw))

    @app.task(name="extract")
    def extract(ticket):
        plan.delay(steps.extract(ticket))

    @app.task(name="plan")
    def plan(ticket):
        act.delay(steps.plan(ticket))

    @app.task(name="act")
    def act(ticket):
        if (ticket := steps.act(ticket))["steps"]:
            act.delay(ticket)

    pool = ["--pool", os.environ["POOL"], "--concurrency", os.environ["CONCURRENCY"]]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel", "error"]
    app.worker_main(["worker", *pool, *quiet, "--queues", f"{prefix}.work,{prefix}.nlp", "-n", f"peer{os.getpid()}"])


if __name__ == "__main__":
    main()
