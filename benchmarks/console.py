"""The console's pages with 100,000 tickets stored, and 500 open streams on the same gateway.

The tickets are worked by the real roles. One in fifty is handed off, so that the inbox is full.
"""

import asyncio
import json
import os
import random
import statistics
import sys
import time
from urllib.parse import urlsplit

import httpx2

from benchmarks.rig import system, workload
from benchmarks.rig.report import report, say
from benchmarks.rig.shipped import Ticketplan
from tests.support import servers
from tests.support.tenant import ticketplan
from tests.support.waiting import wait_until

STORED = int(os.environ.get("STORED", 100_000))
STREAMS = 500
VISITS = 40
WATCHED = 100
FINISHED = b"The plan is carried out."


def page_times(client, keys):
    draw = random.Random(1)
    places = {
        "empty form, for comparison": lambda: "/try",
        "inbox": lambda: "/",
        "list": lambda: "/tickets",
        "list, a filter that few pass": lambda: "/tickets?standing=handed_off",
        "list, a filter that none passes": lambda: "/tickets?team=nobody",
        "search, a common word": lambda: "/tickets?q=parcel",
        "search, a word in no ticket": lambda: f"/tickets?q=zq{draw.randrange(10**6)}",
        "ticket": lambda: f"/tickets/{draw.choice(keys)}",
        "overview": lambda: "/overview",
    }
    for name, place in places.items():
        times = [client.get(place()).raise_for_status().elapsed.total_seconds() * 1000 for _ in range(VISITS)]
        yield {"measure": f"{name}, ms", "median": round(statistics.median(times)), "worst": round(max(times))}


async def stream_times(one, url, key, client):
    """Every stream follows the whole tenant, while tickets come at ten a second."""
    place = urlsplit(url)

    async def connect():
        reader, writer = await asyncio.open_connection(place.hostname, place.port, limit=2**22)
        writer.write(f"GET /v1/stream HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n\r\n".encode())
        assert (await reader.readuntil(b"retry:")).startswith(b"HTTP/1.1 200")
        return reader, writer

    async def listen(reader):
        return [await reader.readuntil(FINISHED) and time.time() for _ in range(WATCHED)]

    streams = [await connect() for _ in range(STREAMS)]
    listening = asyncio.gather(*(listen(reader) for reader, _ in streams))
    keys, pages = [], []
    for _ in range(WATCHED):
        keys += one.send(1)
        visit = asyncio.to_thread(client.get, f"/tickets/{keys[0] if len(keys) > 10 else ''}".rstrip("/"))
        pages.append((await asyncio.gather(visit, asyncio.sleep(0.1)))[0].raise_for_status().elapsed.total_seconds())
    heard = await asyncio.wait_for(listening, 120)
    for _, writer in streams:
        writer.close()
    commits = sorted(one.finished_at([key]) for key in keys)
    lags = [moment - commit for moments in heard for moment, commit in zip(moments, commits, strict=True)]
    return [
        {
            "measure": f"{name}, ms",
            "median": round(statistics.median(values) * 1000),
            "worst": round(max(values) * 1000),
        }
        for name, values in ((f"from a commit to each of {STREAMS} streams", lags), ("a page beside them", pages))
    ]


def main():
    with system.postgres() as postgres, servers.redis() as redis, Ticketplan(postgres, "redis", redis) as one:
        say(f"Working tickets until {STORED:,} are stored")
        one.tickets_per_s(STORED, texts=(workload.TEXT,) * 49 + ("Hello, is anybody there?",))
        keys = [key for (key,) in one.admin.execute("SELECT id::text FROM tickets")]
        env = one.env | {"TICKETPLAN_TOKEN_SECRET": os.urandom(32).hex(), "TICKETPLAN_GATEWAY_RATE": "1000000"}
        key = ticketplan("key", "create", "--scope", "read", env=env).stdout.strip()
        one.sign()
        one.spawn("gateway", [sys.executable, "-P", "-m", "ticketplan", "serve", "--port", "0", "--json"], env)
        said = (one.folder / "gateway.log").read_text
        [announced] = wait_until(lambda: [line for line in said().split("\n") if line.startswith('{"url"')])
        url = json.loads(announced)["url"]
        with one.running(), httpx2.Client(base_url=f"{url}/console", timeout=60) as client:
            client.get(ticketplan("user", "link", "--url", url, env=env).stdout.strip())
            say("Indexing them for the console")
            began = time.monotonic()
            wait_until(lambda: "data-behind" not in client.get("/tickets").raise_for_status().text, 1200)
            rows = [{"measure": "first indexing, s", "median": round(time.monotonic() - began)}]
            rows += page_times(client, keys)
            report(rows + asyncio.run(stream_times(one, url, key, client)))


if __name__ == "__main__":
    main()
