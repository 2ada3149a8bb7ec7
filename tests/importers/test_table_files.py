import csv
import io
import json
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.shared_data import shared_file
from ticketplan.domain.errors import UsageError
from ticketplan.domain.events import MAX_EVENT_BYTES, parse_event
from ticketplan.importers.files import ReadOptions, Rejected, read_file
from ticketplan.importers.input_files import MAX_RECORD_CHARS

HEADER = ["id", "title", "body", "order id"]
ROWS = [["T-1", "Late", 'Where is it, "today"?\nPat', "007"], ["T-2", "Größe", "Zu klein; 太小了", ""]]


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="tickets.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        items = read_file(path, ReadOptions(**options))
        return [item if isinstance(item, Rejected) else json.loads(item.to_json()) for item in items]

    return read


def outline(items):
    """A ticket's id, or the line of a rejected row."""
    return [int(item.where.rpartition(":")[2]) if isinstance(item, Rejected) else item["subject"] for item in items]


def test_a_row_becomes_a_created_event(read):
    [event] = read(
        "Ticket #,Subject,Message,Created At,From,Customer ID,Status,Priority,Group,Assigned to,Tags,Tier,"
        "requester.Orders,Order ID,Channel\n"
        '7,Late,Where is it?,2026-03-27 15:00,Pat <pat@example.test>,c-9,On Hold,2 - High,Shop,Kim,"a, b",pro,3,012,\n'
    )
    assert event == {
        "specversion": "1.0",
        "type": "ticket.created",
        "source": "csv",
        "id": "7/created",
        "subject": "7",
        "time": "2026-03-27T15:00:00Z",
        "data": {
            "title": "Late",
            "body": "Where is it?",
            "author": {"role": "customer", "id": "c-9", "email": "pat@example.test", "name": "Pat"},
            "status": "pending",
            "priority": "high",
            "team": "Shop",
            "assignee": "Kim",
            "tags": ["a", "b"],
            "requester": {"tier": "pro", "orders": 3},
            "fields": {"order_id": "012"},
        },
    }


SAVED = {
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "bars": table(delimiter="|"),
    "sep line": "sep=~\n" + table(delimiter="~"),
    "byte-order mark": "\ufeff" + table(quoting=csv.QUOTE_ALL),
    "CRLF": table().replace("\n", "\r\n"),
    "CR": table().replace("\n", "\r"),
    "no last newline": table().rstrip(),
    "title rows": "Tickets, March\nExported by Kim,,,\n\n" + table(),
    "empty rows": table([[], HEADER, ["", "", "", ""], ROWS[0], [" "], ROWS[1], []]),
    "header case and spacing": table([[" ID ", "TITLE", "Body:", "Order_Id"], *ROWS]),
    "columns in another order": table([row[::-1] for row in (HEADER, *ROWS)]),
    "header repeated": table([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "short row": table([HEADER, ROWS[0], ROWS[1][:3]]),
    "separator at the end": table([HEADER, *[[*row, ""] for row in ROWS]]),
    "spaces around cells": table().replace("T-1,Late,", " T-1 , Late, ").replace("Größe,", '"Größe" ,'),
    "NUL": table().replace("Late", "La\0te") + "\0" * 500,
    "code fence": f"```csv\n{table()}```\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    clean = read(table())
    assert [event["data"]["body"] for event in clean] == [row[2] for row in ROWS]
    assert read(content, name="renamed.txt") == clean


def test_a_row_without_a_time_gets_none_and_the_source_can_be_chosen(read):
    event = read(table(), source="shop")[0]
    assert "time" not in event
    assert event["source"] == "shop"


def test_without_ids_a_ticket_is_known_by_its_content(read):
    ids = outline(read("body,order\nHello,1\nHello,2\n"))
    assert len(set(ids)) == 2
    assert outline(read("Order;Body\n2;Hello\n1;Hello\n")) == ids[::-1]


def test_a_repeated_id_is_rejected_only_if_the_content_differs(read):
    items = read("id,body\n1,Hello\n1,Hello\n1,Goodbye\n2,Hello\n")
    assert outline(items) == ["1", "1", 4, "2"]
    assert "line 2 has the same id" in items[2].reason
    assert items[2].raw == b"1,Goodbye"


def test_values_that_are_not_understood_are_kept_and_identify_no_one(read):
    [event] = read("body,State,priority,email,customer id\nHello,CA,1,n/a,-\n")
    assert event["data"]["fields"] == {"state": "CA", "priority": "1", "email": "n/a"}
    assert event["data"]["author"] == {"role": "customer"}


def test_repeated_columns_lose_nothing(read):
    [event] = read("Summary,Labels,Labels,Watchers,Watchers,\nHello,a,b,Kim,Lee,x\n")
    assert event["data"]["tags"] == ["a", "b"]
    assert event["data"]["fields"] == {"watchers": ["Kim", "Lee"], "column_6": "x"}


def test_a_single_column_may_hold_commas(read):
    events = read("My tickets\nmessage\nHello, where is it?\nText; more\n")
    assert [event["data"]["body"] for event in events] == ["Hello, where is it?", "Text; more"]


def test_flags_name_columns_and_come_before_the_usual_names(read):
    columns = {"id": "our ref", "body": "Title", "requester.plan": "Package"}
    [event] = read("Our Ref,id,Title,Package\nA,1,Hello,gold\n", columns=columns)
    assert (event["subject"], event["data"]["body"]) == ("A", "Hello")
    assert (event["data"]["requester"], event["data"]["fields"]) == ({"plan": "gold"}, {"id": "1"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"body": "Words"}}, "no column 'Words' for body. The columns are 'id', 'title'"),
        ({"columns": {"bdoy": "body"}}, "--column bdoy: there is no such field; use id, title, body"),
        ({"encoding": "klingon"}, "--encoding klingon"),
        ({"timezone": "Mars/Base"}, "--timezone Mars/Base"),
    ],
)
def test_a_wrong_flag_is_named(read, options, message):
    with pytest.raises(UsageError, match=message):
        read(table(), **options)


def test_unknown_columns_are_listed_even_if_a_cell_looks_like_a_header(read):
    with pytest.raises(UsageError, match=r":2: .*'Kind', 'Via', 'Words'.*--body-column"):
        read('March\nKind;Via;Words\nOther;Web;"Hello\nMessage\nbye"\nQuestion;Email;Hello\n')


def test_a_body_under_an_unknown_name_is_not_passed_over(read):
    content = "id,title,What happened\n1,Late,My parcel has still not come after two weeks\n"
    with pytest.raises(UsageError, match=r"'What happened' holds sentences.*--body-column"):
        read(content)
    assert outline(read(content, columns={"body": ""})) == ["1"]
    assert outline(read("id,title,channel\n1,Late,web\n")) == ["1"]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ('2,Late,"Never closed', "quote"),
        ('2,"Never closed,Hello', "quote"),
        (r'2,Late,"She said \"no\""', "quote"),
        ("2,Late,Hello, and more", "4 cells and the header has 3"),
        ("2,,", "neither a title nor a body"),
        ("2,Late," + "x" * MAX_EVENT_BYTES, "the limit is"),
        ("2,Late," + "x" * 2 * MAX_RECORD_CHARS, "longer than"),
    ],
    ids=lambda value: value[:25],
)
@pytest.mark.parametrize("rest", ["3,Hi,Hello\n4,Hi,Hello\n", '3,Hi,Hello\n4,Hi,"Hello, you"\n'])
def test_a_broken_row_is_rejected_and_its_neighbours_go_on(read, row, reason, rest):
    items = read(f"id,title,body\n1,Hi,Hello\n{row}\n{rest}")
    assert outline(items) == ["1", 3, "3", "4"]
    assert reason in items[1].reason
    assert items[1].raw == row[:MAX_RECORD_CHARS].encode()


def test_the_rest_of_a_broken_cell_is_not_taken_for_tickets(read):
    assert outline(read('id,title,body\n1,Hi,"Hello\nThanks, Pat\n2,Hi,Hello\n')) == [2, 3, "2"]


def test_quotes_typed_inside_a_cell_are_kept(read):
    [event] = read('id,title,body\n1,"New" means used?,The "5 inch" one\n')
    assert (event["data"]["title"], event["data"]["body"]) == ('"New" means used?', 'The "5 inch" one')


def test_a_file_full_of_open_quotes_is_refused_quickly(read):
    with pytest.raises(UsageError, match="too many quotes"):
        read("id,body\n" + 'a","b\n' * 50_000)


def test_a_cell_may_be_nearly_as_big_as_an_event(read):
    body = "a line of text\n" * 60_000 + "end"
    assert read(table([["id", "body"], ["1", body]]))[0]["data"]["body"] == body


def test_text_in_another_encoding_names_its_line_and_the_flag(read):
    content = "id,body\n1,Hello\n2,Größe\n".encode("cp1252")
    fine, rejected = read(content)
    assert outline([fine, rejected]) == ["1", 3]
    assert "--encoding" in rejected.reason
    assert rejected.raw == "2,Größe".encode("cp1252")
    assert read(content, encoding="cp1252")[1]["data"]["body"] == "Größe"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf_16_needs_the_flag(read, encoding):
    with pytest.raises(UsageError, match=r":1: .*--encoding"):
        read(table().encode(encoding))
    assert read(table().encode(encoding), encoding=encoding) == read(table())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\n \n", "is empty"),
        (b",,\n", "no header row"),
        (b"PK\x03\x04rest", "damaged or no usual xlsx"),
        (bytes(range(256)) * 4, "binary"),
        (b"body" + b",x" * 6000, "5,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_says_why(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_a_missing_file_and_a_folder_say_so(tmp_path):
    with pytest.raises(UsageError, match="no such file"):
        next(read_file(tmp_path / "absent.csv", ReadOptions()))
    with pytest.raises(UsageError, match="is a folder"):
        next(read_file(tmp_path, ReadOptions()))


def test_a_table_can_come_through_a_pipe():
    code = (
        "from pathlib import Path; from ticketplan.importers.files import *;"
        "print(*[event.time.month for event in read_file(Path('/dev/stdin'), ReadOptions())])"
    )
    content = "body,date\na,01/02/2026\nb,13/03/2026\n"
    assert subprocess.check_output([sys.executable, "-c", code], input=content, text=True) == "2 3\n"


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "big.csv"
    path.write_text("id,date,body\n" + "".join(f"{n},2026-03-27,{'word ' * 400}\n" for n in range(3000)))
    tracemalloc.start()
    try:
        count = sum(not isinstance(item, Rejected) for item in read_file(path, ReadOptions()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 3000
    assert peak < path.stat().st_size / 4


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch") / "tickets.csv"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text('a,;\t|"\n é', max_size=12), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_is_read_back(scratch, texts, delimiter):
    rows = [[str(number), f"<{text}>"] for number, text in enumerate(texts)]
    scratch.write_text(table([["id", "body"], *rows], delimiter=delimiter), encoding="utf-8")
    assert [[event.subject, event.data.body] for event in read_file(scratch, ReadOptions())] == rows


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from([b"", b"id,body,date,requester.n\n", b"[", b'{\n"']),
    st.lists(st.sampled_from([*(bytes([c]) for c in b'a1,;"\\\n\r\0\xff{}[]/ '), b"body", b"13/1/26"]), max_size=30),
)
def test_any_bytes_give_valid_events_rejections_or_a_refusal(scratch, start, parts):
    scratch.write_bytes(start + b"".join(parts))
    try:
        items = list(read_file(scratch, ReadOptions()))
    except UsageError as error:
        assert str(scratch) in str(error)
    else:
        assert all(isinstance(item, Rejected) or parse_event(item.to_json().encode()) == item for item in items)


def test_the_public_complaints_read_without_flags():
    path = shared_file("exports/cfpb_narratives.csv")
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    events = list(read_file(path, ReadOptions()))
    assert len(events) == 272
    assert [(event.subject, event.data.title, event.data.body, str(event.time.date())) for event in events] == [
        (row["Complaint ID"], row["Issue"], row["Consumer complaint narrative"].strip(), row["Date received"])
        for row in rows
    ]


def test_a_freshdesk_export_reads_without_flags():
    path = shared_file("exports/freshdesk_trial_export.csv")
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    events = list(read_file(path, ReadOptions()))
    assert [(event.subject, event.data.title) for event in events] == [
        (row["Ticket ID"], row["Subject"].strip()) for row in rows
    ]
    assert {event.data.priority for event in events} == {"low", "normal", "high"}
    # One row's status is a mistake, and is kept as it was typed.
    assert {event.data.status or event.data.fields["status"] for event in events} == {"open", "pending", "OpenPending"}
