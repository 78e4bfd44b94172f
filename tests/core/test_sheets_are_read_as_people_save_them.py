import datetime
import json
import zipfile

import openpyxl
import pytest

from deeptag.core.errors import InvalidInput, TooLarge
from deeptag.core.sheets import open_sheet
from deeptag.core.spreadsheets import Table

CLEAN = 'filename,number,title\na.jpg,007,"Café, เจดีย์"\nb.jpg,1985.20,\n'
ROWS = [["a.jpg", "007", "Café, เจดีย์"], ["b.jpg", "1985.20", ""]]


@pytest.fixture
def read(tmp_path):
    def read_bytes(data, **options):
        (path := tmp_path / "table").write_bytes(data)
        with open_sheet(path, "objects.csv", ["file name"], **options) as sheet:
            return sheet.header, list(sheet.rows)

    return read_bytes


@pytest.fixture
def workbook(tmp_path):
    def saved(book):
        book.save(path := tmp_path / "book.xlsx")
        return path.read_bytes()

    return saved


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        "filename;number;title\na.jpg;007;Café, เจดีย์\n;;\nb.jpg;1985.20;\n".encode(),
        "filename\tnumber\ttitle\na.jpg\t007\tCafé, เจดีย์\nb.jpg\t1985.20\n".encode("utf-16"),
        'sep=;\nfilename;number;title;\na.jpg;="007"; Cafe\u0301, เจดีย์ ;\nb.jpg;1985.20\n'.encode(),
        f"Objects; by room\n\nExported by,Malee\nFile,,Record\n{CLEAN}".encode(),
    ],
    ids=["mark", "old line ends", "semicolons", "unicode text", "declared separator", "titles"],
)
def test_every_spelling_gives_the_same_table(read, data):
    header, rows = read(data)
    assert (header, [row.cells for row in rows]) == (["filename", "number", "title"], ROWS)


def test_rows_keep_their_numbers_and_a_shifted_row_says_so(read):
    _, rows = read(b'Title\n\nfilename,note\na.jpg,"two\nlines"\n\nb.jpg,one, two\n')
    assert [(row.number, bool(row.fault)) for row in rows] == [(4, False), (6, True)]


def test_a_value_that_looks_like_a_heading_is_a_value(tmp_path):
    (path := tmp_path / "table").write_text("file,kind,checked\na.jpg,photo,x\n")
    with open_sheet(path, "table", ["file", "photo", "x"]) as sheet:
        assert sheet.header == ["file", "kind", "checked"]


def test_a_legacy_encoding_is_named_and_never_guessed(read):
    data = "filename,title\na.jpg,เจดีย์\n".encode("cp874")
    with pytest.raises(InvalidInput, match=r"objects.csv: it is not UTF-8 text.*name its encoding"):
        read(data)
    assert read(data, encoding="Windows-874")[1][0].cells[1] == "เจดีย์"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b'filename,title\na.jpg,"open\nb.jpg,x\n', "row 2 has a stray quotation mark"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "save it as .xlsx"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(read, data, cause):
    with pytest.raises(InvalidInput, match=f"objects.csv: .*{cause}"):
        read(data)


def test_a_workbook_gives_what_its_cells_show(read, workbook):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Objects")
    sheet.append(["File name", "a", "b", "c", "d", "e", "f"])
    sheet.append(["a.jpg", 42, 1985.2, 0.1 + 0.2, datetime.datetime(1962, 3, 4), True, 12.345])
    sheet["B2"].number_format, sheet["C2"].number_format, sheet["G2"].number_format = "00000", "0.00", "0.0"
    assert read(workbook(book))[1][0].cells == [
        "a.jpg",
        "00042",
        "1985.20",
        "0.3",
        "1962-03-04",
        "TRUE",
        "12.345",
    ]
    with pytest.raises(InvalidInput, match="no worksheet 'Loans', only: Sheet, Objects"):
        read(workbook(book), worksheet="Loans")


def test_a_workbook_that_unpacks_without_end_is_refused(read, tmp_path):
    with zipfile.ZipFile(bomb := tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(20 * 2**20))
    with pytest.raises(TooLarge, match="100 times its size"):
        read(bomb.read_bytes())


def test_written_tables_hold_no_formula_and_read_back_the_same(read):
    texts = ["=1+1", "'=1+1", "-117.5", "@home", "'tis", '="007"', "a\u2028b"]
    table = Table(["filename", "=note"], [["a.jpg", text] for text in texts])
    written = b"".join(table.chunks("csv"))
    assert b',"=' not in written
    header, rows = read(written)
    assert (header, [row.cells[1] for row in rows]) == (["filename", "=note"], texts)
    lines = b"".join(table.chunks("jsonl")).decode().splitlines()
    assert [json.loads(line)["=note"] for line in lines] == texts
