import pytest

from ticketplan.domain.errors import UsageError
from ticketplan.importers.files import ReadOptions, Rejected, read_file


@pytest.fixture
def times(tmp_path):
    def times(*cells, header="created", **options):
        path = tmp_path / "tickets.csv"
        path.write_text(f"body|{header}\n" + "".join(f"Hello|{cell}\n" for cell in cells), encoding="utf-8")
        return [
            item.reason if isinstance(item, Rejected) else item.time and f"{item.time:%Y-%m-%d %H:%M}"
            for item in read_file(path, ReadOptions(**options))
        ]

    return times


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-27T15:00:00Z",
        "2026-03-27 16:00:00 +0100",
        "2026/3/27 15:00",
        "27/03/2026 15:00",
        "3/27/26 3:00 PM",
        "27.03.2026, 16:00 CET",
        "15:00 27-03-2026",
        "27/Mar/26 3:00 PM",
        "March 27, 2026 at 3:00\u202fpm",
        "Fri, 27 Mar 2026 10:00:00 -0500",
        "Fri Mar 27 2026 17:00:00 GMT+0200 (Eastern European Standard Time)",
        "2026年3月27日 15:00",
        "1774623600",
        "1774623600000",
        "46108.625",
    ],
)
def test_a_time_reads_the_same_however_it_is_spelled(times, cell):
    assert times(cell) == ["2026-03-27 15:00"]


def test_the_whole_column_settles_whether_the_day_comes_first(times):
    assert times("01/02/2026", "13/02/2026")[0] == "2026-02-01 00:00"
    assert times("01/02/2026", "02/13/2026")[0] == "2026-01-02 00:00"
    assert times("01.02.2026") == ["2026-02-01 00:00"]


def test_a_column_that_does_not_settle_it_names_the_line_and_the_flag(times):
    with pytest.raises(UsageError, match=r"csv:3: 01/02/2026 could have .*--date-order"):
        times("05/05/2026", "01/02/2026")
    with pytest.raises(UsageError, match=r"csv:2: 13/02/2026 has the day first, but .*csv:3: 02/13/2026"):
        times("13/02/2026", "02/13/2026")


def test_the_flag_settles_it_and_is_never_overruled(times):
    first, second = times("01/02/2026", "13/02/2026", date_order="mdy")
    assert first == "2026-01-02 00:00"
    assert second.startswith("created: '13/02/2026' is not")


def test_the_time_zone_flag_is_for_times_that_name_none(times):
    assert times("2026-07-01 12:00", "2026-07-01T12:00Z", timezone="Europe/Berlin") == [
        "2026-07-01 10:00",
        "2026-07-01 12:00",
    ]


def test_a_date_column_and_a_time_column_are_read_together(times):
    assert times("2026-03-27|15:00", header="Date|Time") == ["2026-03-27 15:00"]


@pytest.mark.parametrize("cell", ["15:00", "27 March", "2026", "2026-02-30", "2026-03-27 15:00 IST", "9" * 30])
def test_nothing_is_guessed_about_a_time(times, cell):
    [reason] = times(cell)
    assert reason.startswith(f"created: '{cell}' is not a whole date")


def test_words_in_a_time_column_are_not_quoted_and_a_placeholder_is_no_time(times):
    reason, nothing = times("my private words", "n/a")
    assert reason.startswith("created: the cell is not")
    assert nothing is None
