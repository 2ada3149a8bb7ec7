import csv
import json
from datetime import UTC, datetime

import openpyxl
import pytest

from tests.support.shared_data import shared_file
from ticketplan.domain.errors import UsageError
from ticketplan.importers.files import ReadOptions, Rejected, read_file


@pytest.fixture
def read(tmp_path):
    def reading(content, name="export.csv", **options):
        if content is not None:
            (tmp_path / name).write_text(content)
        items = list(read_file(tmp_path / name, ReadOptions(**options)))
        assert not [item for item in items if isinstance(item, Rejected)]
        return items

    return reading


def said(events):
    return [
        (one.data.body, one.data.author.role, getattr(one.data, "public", True))
        for one in events
        if hasattr(one.data, "body")
    ]


def test_a_workbook_reads_like_its_csv_from_the_sheet_that_holds_tickets(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Made by the reporting tool"])
    sheet = book.create_sheet("Tickets")
    opened = datetime(2026, 3, 4, 15, 30)  # noqa: DTZ001
    for row in (
        ["March"],
        [],
        ["ID", "Subject", "Description", "Created at"],
        [1001, "Late", 'Zoë said "no"\nTwice', opened],
    ):
        sheet.append(row)
    book.save(tmp_path / "export.xlsx")

    as_csv = read('ID,Subject,Description,Created at\n1001,Late,"Zoë said ""no""\nTwice",2026-03-04 15:30\n')
    assert read(None, "export.xlsx") == as_csv
    assert as_csv[0].time == opened.replace(tzinfo=UTC)


def test_a_workbook_that_is_cut_short_is_refused(read, tmp_path):
    openpyxl.Workbook().save(path := tmp_path / "export.xlsx")
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(UsageError, match=r"export\.xlsx"):
        read(None, "export.xlsx")


def test_a_jira_export_has_its_markup_made_plain_and_its_comments_as_messages(read):
    events = read(
        "Summary,Issue key,Issue id,Reporter,Reporter Id,Created,Labels,Labels,Description,Comment,Comment\n"
        'Late,HELP-1,10001,Pat,id-20,27/Mar/26 3:00 PM,a,b,*Very* late,"27/Mar/26 3:05 PM;id-11;Looking.",'
        '"27/Mar/26 3:09 PM;id-20;Thanks; really"\n'
    )

    assert ({one.subject for one in events}, events[0].data.tags) == ({"HELP-1"}, ["a", "b"])
    assert said(events) == [
        ("Very late", "customer", True),
        ("Looking.", "agent", False),
        ("Thanks; really", "customer", True),
    ]


def test_a_servicenow_export_keeps_work_notes_private(read):
    journal = "2026-03-27 15:09:00 - Alice (Work notes)\nOld laptop.\n\n"
    journal += "2026-03-27 15:05:00 - Pat (Additional comments)\nStill off."
    events = read(
        f"number,caller_id,short_description,opened_at,comments_and_work_notes\n"
        f'INC1,Pat,Off,2026-03-27 15:00,"{journal}"\n'
    )

    assert said(events)[1:] == [("Still off.", "customer", True), ("Old laptop.", "agent", False)]


def test_zendesks_csv_and_json_exports_read(read):
    [row] = read(
        "Id,Requester,Requester email,Requester domain,Subject,Tags,Status,Priority\n"
        "7,Pat,pat@example.test,example.test,Late,a b,Hold,-\n"
    )
    assert (row.subject, row.data.tags, row.data.status, row.data.priority) == ("7", ["a", "b"], "pending", None)

    comments = [
        {
            "id": number,
            "author_id": author,
            "body": body,
            "public": public,
            "created_at": f"2026-03-27T15:0{number}:00Z",
        }
        for number, (author, body, public) in enumerate([(20, "Where is it?", True), (11, "Lost, I think.", False)])
    ]
    ticket = {
        "id": 7,
        "subject": "Late",
        "description": "Where is it?",
        "created_at": "2026-03-27T15:00:00Z",
        "status": "open",
    }
    events = read(json.dumps(ticket | {"requester": {"id": 20}, "comments": comments}), "export.json")
    assert said(events) == [("Where is it?", "customer", True), ("Lost, I think.", "agent", False)]


def test_the_public_servicenow_log_is_a_history_for_each_incident_with_the_day_first():
    events = list(read_file(shared_file("exports/servicenow_uci_incident_log_subset.csv"), ReadOptions()))

    assert sum(one.type == "ticket.created" for one in events) == len({one.subject for one in events}) == 890
    assert events[0].time == datetime(2016, 2, 29, 1, 16, tzinfo=UTC)


def test_the_public_jira_header_reads_with_a_row_beneath_it(read):
    header = shared_file("exports/jira_cloud_all_fields.header_only.csv").read_text(encoding="utf-8-sig").strip()
    names = next(csv.reader([header]))
    cells = {"Summary": "Late", "Issue key": "HELP-1", "Description": "Where is it?"}

    [event] = read(f"{header}\n{','.join(cells.get(name, '') for name in names)}\n")
    assert (event.subject, event.data.title, event.data.body) == ("HELP-1", "Late", "Where is it?")
