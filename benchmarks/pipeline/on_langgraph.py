"""LangGraph: a graph of the steps, checkpointed in Postgres before each next one. It has no queue, so none is paid for.

Events come as datagrams on standard input, and whichever thread is free takes the next.
"""

import os
import signal
import socket
import threading
import uuid
from typing import TypedDict

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import END, START, StateGraph

from benchmarks.pipeline import steps

# Ticketplan's schema has a table named `checkpoints` too.
SAVER_URL = f"{os.environ['DATABASE_URL']}?options=-csearch_path%3Dpublic"


class State(TypedDict):
    ticket: object


def graph():
    built = StateGraph(State)
    for step in (steps.ingest, steps.extract, steps.plan, steps.act):
        built.add_node(step.__name__, lambda state, step=step: {"ticket": step(state["ticket"])})
    for first, second in ((START, "ingest"), ("ingest", "extract"), ("extract", "plan"), ("plan", "act")):
        built.add_edge(first, second)
    built.add_conditional_edges("act", lambda state: "act" if state["ticket"]["steps"] else END)
    return built


def work(events):
    with PostgresSaver.from_conn_string(SAVER_URL) as saver:
        compiled = graph().compile(checkpointer=saver)
        while raw := events.recv(65536):
            config = {"configurable": {"thread_id": uuid.uuid4().hex}}
            compiled.invoke({"ticket": raw.decode()}, config, durability="sync")


def main():
    with PostgresSaver.from_conn_string(SAVER_URL) as saver:
        saver.setup()
    events = socket.socket(fileno=0)
    for _ in range(int(os.environ["CONCURRENCY"])):
        threading.Thread(target=work, args=(events,), daemon=True).start()
    print("ready", flush=True)
    signal.pause()


if __name__ == "__main__":
    main()
