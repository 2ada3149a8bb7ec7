import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from ticketplan.domain.errors import UsageError
from ticketplan.importers import workbooks


def as_csv(rows):
    """Reads a workbook whose sheet has these rows of XML, says that it ends at A1, and has `000` as style 1."""
    book, made, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active["A1"].number_format = "000"
    book.save(made)
    sheet = (
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        f'<dimension ref="A1:A1"/><sheetData>{rows}</sheetData></worksheet>'
    )
    with zipfile.ZipFile(made) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(name, sheet if name.endswith("sheet1.xml") else source.read(name))
    with workbooks.Workbook(Path("book.xlsx"), changed).sheet("Sheet") as file:
        return [line.text.strip() for line in file.lines()]


def test_cells_read_as_they_are_shown_and_keep_their_places():
    rows = '<row r="1"><c s="1"><v>7</v></c><c r="C1" t="b"><v>1</v></c></row><row r="3"><c><v>2.50</v></c></row>'
    assert as_csv(rows) == ['"007","","TRUE"', "", '"2.5"']


def test_a_formula_reads_as_its_stored_result_even_an_empty_one():
    plain, formulas = "<c><v>1</v></c>", '<c t="str"><f>""</f><v/></c><c><f>1+1</f><v>2</v></c>'
    assert as_csv(f"<row>{plain}</row><row>{formulas}</row>" * 2) == ['"1"', '"","2"'] * 2


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ('<row r="4"><c><f>1+1</f></c></row>', "book.xlsx#Sheet:4: a formula has no stored result"),
        ("<row><c></row>", "is damaged"),
    ],
)
def test_a_sheet_that_cannot_be_read_whole_is_refused(rows, problem):
    with pytest.raises(UsageError, match=problem):
        as_csv(rows)


def test_a_workbook_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_MIB", 1)
    with pytest.raises(UsageError, match="more than 1 MiB; save the sheet as CSV"):
        as_csv("<row/>" * 200_000)
