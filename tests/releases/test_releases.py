"""Today's code opens what each earlier release stored. `make.py` says how a release adds its own."""

import json
import lzma
import struct
import sys
import tarfile
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.releases.driving import Installation, request_for
from tests.releases.shop import Shop

PROGRAM = Path(sys.executable).with_name("ticketplan")
RELEASES = sorted(archive.parent for archive in Path(__file__).parent.glob("*/home.tar.xz"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


def exported(release):
    return lzma.decompress((release / "export.jsonl.xz").read_bytes()).decode()


def hashes(export, kind=None):
    lines = map(json.loads, export.splitlines())
    return {line["hash"] for line in lines if "seq" in line and kind in (None, line["kind"])}


def unpack(release, folder, name="home"):
    with tarfile.open(release / f"{name}.tar.xz") as archive:
        # For root this keeps the owners, and anyone else comes to own it all. Python 3.11.2 has no filters.
        archive.extraction_filter = getattr(tarfile, "tar_filter", None)
        archive.extractall(folder)


def crc32c(content):
    crc = 0xFFFFFFFF
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1))
    return struct.pack("<I", crc ^ 0xFFFFFFFF)


def as_if_stopped_here(home):
    """A copy is told by its control file, which is younger than it says. See ControlFileData in Postgres's source."""
    control = home / "servers/postgres/data/global/pg_control"
    content = bytearray(control.read_bytes())
    end = next(end for end in range(32, 512, 4) if content[end : end + 4] == crc32c(content[:end]))
    struct.pack_into("<q", content, 24, int(time.time()))
    content[end : end + 4] = crc32c(content[:end])
    control.write_bytes(content)


@pytest.mark.parametrize("where", ["in place", "copied"])
def test_its_home_opens_whole_and_each_refund_is_paid_once(release, where, tmp_path):
    outside = json.loads((release / "outside.json").read_text())
    orders = outside["orders"]
    unpack(release, tmp_path)
    if where == "in place":
        as_if_stopped_here(tmp_path / "home")
    with Shop(outside["paid"]) as shop, Installation(PROGRAM, tmp_path / "home", shop.url) as here:
        here.run("migrate")
        here.key = outside["key"]
        here.serve("up")

        def settle(tickets):
            """A copy may be an old backup. So each refund is left to a person, who asks the shop."""
            here.come_to_rest(tickets)
            for one in here.ask("parked")["items"] if where == "copied" else ():
                here.ask(f"parked/{one['ticket']}/resolve", {"done": tickets[one["ticket"]] in shop.paid.values()})
            return here.come_to_rest(tickets)

        settle(orders)
        [approval], [question] = here.ask("approvals")["items"], here.ask("questions")["items"]
        assert (approval["ticket"], question["ticket"]) == ("waits-for-approval", "waits-for-answer")
        assert set(orders.values()) - set(shop.paid.values()) == {orders[one["ticket"]] for one in (approval, question)}

        here.ask("tickets/waits-for-answer/corrections", {"facts": {"intent": "refund"}})
        settle(orders)
        # A corrected one may need a lead too, and an approval is used up by a call that was parked.
        while waiting := here.ask("approvals")["items"]:
            here.ask(f"tickets/{waiting[0]['ticket']}/approvals/{waiting[0]['id']}/approve", {})
            settle(orders)
        again = {f"again-{ticket}": orders[ticket] for ticket in ("paid-1", "call-applied", "call-not-applied")}
        here.ask("events", [request_for(*one) for one in again.items()])
        tickets = settle(orders | again)

        assert Counter(shop.paid.values()) == dict.fromkeys(orders.values(), 1)
        for ticket, order in orders.items():
            assert tickets[ticket]["outcome"] == "done", tickets[ticket]
            assert sum(f"We have refunded order {order}" in reply for reply in here.replies(ticket)) == 1, ticket
        assert here.ask("parked")["items"] == here.ask("quarantine")["items"] == []

        verified, replayed = here.json("audit", "verify"), here.json("audit", "replay")
        assert (verified["ok"], replayed["ok"]) == (True, True)
        assert verified["checkpoints"] > 0
        assert replayed["decisions"] > len(hashes(exported(release), "decision"))
        assert hashes(exported(release)) < hashes(here.run("audit", "export"))


@pytest.fixture(scope="module")
def interrupted(release, tmp_path_factory):
    """The upgraded installation once all its tickets have come to rest, its shop, and each ticket's order."""
    outside, folder = json.loads((release / "interrupted.json").read_text()), tmp_path_factory.mktemp("interrupted")
    unpack(release, folder, "interrupted")
    as_if_stopped_here(folder / "home")
    with Shop(outside["paid"]) as shop, Installation(PROGRAM, folder / "home", shop.url) as here:
        here.run("migrate")
        here.key = outside["key"]
        here.serve("up")
        here.come_to_rest(outside["orders"])
        yield here, shop, outside["orders"]
        assert here.json("audit", "verify")["ok"] and here.json("audit", "replay")["ok"]


def refunds_sent(shop, order):
    return sum(request.body["order"] == order for request in shop.posts())


@pytest.mark.parametrize(
    ("ticket", "applied"), [("parked-applied", True), ("parked-not-applied", False), ("frozen-in-call", True)]
)
def test_a_write_that_it_left_in_doubt_waits_for_a_person_and_is_paid_once(interrupted, ticket, applied):
    here, shop, orders = interrupted
    order = orders[ticket]
    assert ticket in [one["ticket"] for one in here.ask("parked")["items"]]
    assert (refunds_sent(shop, order), order in shop.paid.values(), here.replies(ticket)) == (0, applied, [])

    here.ask(f"parked/{ticket}/resolve", {"done": applied})
    assert here.come_to_rest([ticket])[ticket]["outcome"] == "done"
    here.ask("events", request_for(f"again-{ticket}", order))
    here.come_to_rest([f"again-{ticket}"])

    assert refunds_sent(shop, order) == (0 if applied else 1)
    assert sum(f"We have refunded order {order}" in reply for reply in here.replies(ticket)) == 1


@pytest.mark.parametrize("ticket", ["dry-in-effects-queue", "dry-in-events-queue"])
def test_a_dry_message_that_it_queued_stays_dry_and_uses_up_no_refund(interrupted, ticket):
    here, shop, orders = interrupted
    order = orders[ticket]
    assert (here.tickets()[ticket]["outcome"], refunds_sent(shop, order)) == ("done", 0)

    here.ask("events", request_for(f"live-{ticket}", order))
    here.come_to_rest([f"live-{ticket}"])

    assert refunds_sent(shop, order) == 1


def test_its_export_verifies_and_replays(release, tmp_path):
    export = exported(release)
    (tmp_path / "export.jsonl").write_text(export)
    elsewhere = Installation(PROGRAM, tmp_path / "home", "http://127.0.0.1")

    verified = elsewhere.json("audit", "verify", "export.jsonl", "--public-key", release / "public.pem")
    replayed = elsewhere.json("audit", "replay", "export.jsonl")

    assert (verified["ok"], verified["records"], verified["unsigned_records"]) == (True, len(hashes(export)), 0)
    assert (replayed["ok"], replayed["decisions"]) == (True, len(hashes(export, "decision")))
    assert replayed["decisions"] > 0
