import json

import pytest

from ticketplan.domain.events import event_from
from ticketplan.importers.files import ReadOptions, Rejected, read_file
from ticketplan.importers.input_files import MAX_RECORD_CHARS


def document(subject, body='Größe "XL" \\ [1], {2}\\'):
    envelope = {"specversion": "1.0", "id": subject, "source": "shop", "type": "ticket.created", "subject": subject}
    return envelope | {"data": {"body": body, "tags": ["text", "body"]}}


DOCUMENTS = [document("T-1"), document("T-2"), document("T-3")]
LINES = [json.dumps(item, ensure_ascii=False) for item in DOCUMENTS]
EVENTS = [event_from(item) for item in DOCUMENTS]


@pytest.fixture
def read(tmp_path):
    def read(content, name="events"):
        path = tmp_path / name
        path.write_bytes(content.encode(errors="surrogateescape"))
        return list(read_file(path, ReadOptions()))

    return read


SAVED = {
    "lines": "\n".join(LINES),
    "Windows": "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n",
    "list on one line": json.dumps(DOCUMENTS),
    "indented list": json.dumps(DOCUMENTS, indent=2),
    "list with a last comma": "[\n" + "".join(f"{line},\n" for line in LINES) + "]\n",
    "indented objects": "\n".join(json.dumps(item, indent=2) for item in DOCUMENTS),
}


@pytest.mark.parametrize("name", ["events", "events.csv", "events.json"])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_events_read_the_same_however_they_were_saved(read, content, name):
    assert read(content, name) == EVENTS


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("not, json", "not JSON"),
        ("{", "not JSON"),
        (LINES[0][:-20], "not JSON"),
        ('{"type": "ticket.created"}', "specversion is missing"),
        ("[1, 2]", "one JSON object"),
        (LINES[0].replace("ö", "\udcf6"), "--encoding"),
        ('{"a": ' + "[" * 5000 + "]" * 5000 + "}", "nested"),
        (json.dumps(document("T-9", "x" * MAX_RECORD_CHARS)), "longer than"),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("position", [0, 1, 3])
def test_a_broken_line_is_rejected_and_its_neighbours_go_on(read, line, reason, position):
    items = read("\n".join([*LINES[:position], line, *LINES[position:]]))
    rejected = items.pop(position)
    assert items == EVENTS
    assert rejected.where.endswith(f"events:{position + 1}")
    assert reason in rejected.reason
    assert rejected.raw == line[:MAX_RECORD_CHARS].encode(errors="surrogateescape")


def test_a_mistake_in_one_item_of_a_list_spoils_no_other(read):
    content = json.dumps(DOCUMENTS, indent=2).replace('"id": "T-2"', '"id": "T-2')
    first, rejected, last = read(content)
    assert [first, last] == [EVENTS[0], EVENTS[2]]
    assert rejected.where.endswith(":16")


@pytest.mark.parametrize("cut", [1, 30])
def test_a_list_that_was_cut_short_says_so_and_keeps_what_is_whole(read, cut):
    *events, rejected = read(json.dumps(DOCUMENTS)[:-cut])
    assert isinstance(rejected, Rejected)
    assert events == EVENTS[: 3 if cut == 1 else 2]


@pytest.mark.parametrize("shift", ["", " "])
def test_a_list_on_one_line_may_be_longer_than_any_record(read, shift):
    documents = [document(f"T-{number}", 'x"' if number else '"' * 1000) for number in range(2)]
    padding = " " * (MAX_RECORD_CHARS - 1000) + shift  # so that a read ends among the escaped quotes
    assert read(f"[{padding}{json.dumps(documents)[1:]}") == [event_from(item) for item in documents]
