import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.files.tables import parse_table
from annotation.files.tables.text import decode_text

EXPECTED = ("sample_id", "score")
CLEAN = "sample_id,score\n007,0.5\nNA,2\ncafé,\n"


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Scores")
    for row in rows:
        sheet.append(row)
    sheet["A4"].number_format = "000"
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "decomposed": CLEAN.replace("é", "e\u0301").encode(),
    "german excel": "sep=;\nSample ID;SCORE;;\n007;0,5;;\n;;;\nNA;2,0;;\ncafé;#N/A;;".encode(),
    "title": f"Scores, second wave, all raters\n\n{CLEAN}".encode(),
    "typed": 'SampleID , score\n "007", .5\n\nNA ,2 \ncafé\n'.encode(),
    "from r": '"","sample_id","score"\n"1","007",0.5\n"2","NA",2\n"3","café",NA\n'.encode(),
    "joined": "sample_id,score\n007,50%\n\ufeffsample_id,score\nNA,2\ncafé,".encode(),
    "jsonl": b'{"Sample ID": "007", "score": 0.5}\r\n\n{"score": "2", "sample_id": "NA"}\n'
    b'{"sample_id": "caf\\u00e9", "score": NaN}',
    "json": b'{"n": 3, "rows": [{"sample_id": "007", "score": 0.5},\n'
    b'{"sample_id": "NA", "score": 2}, {"sample_id": "caf\\u00e9"}]}',
    "pandas json": b'{"sample_id": {"0": "007", "1": "NA", "2": "caf\\u00e9"},'
    b'"score": {"0": 0.5, "1": 2.0, "2": null}}',
    "xlsx": workbook(["Wave 2"], [], ["Sample ID", "Score"], [7, 0.5], ["NA", 2], ["café", None]),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(how):
    table = parse_table(SAVED[how], "scores", EXPECTED)
    assert table.texts("sample_id") == ["007", "NA", "café"]
    assert (table.numbers("score"), table.problems) == ([0.5, 2, None], [])


def test_an_assumed_encoding_is_said():
    (note,) = parse_table(SAVED["cp1252"], "a.csv", EXPECTED).notes
    assert "Windows-1252" in note.message


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["1,234", "0,5"], "\t", [1.234, 0.5]),
        (["1,234", "0.5"], "\t", [1234, 0.5]),
        (["1.234", "0,5"], "\t", [1234, 0.5]),
        (["1,234", "7"], ";", [1.234, 7]),
        (["1.234", "7"], "\t", [1.234, 7]),
        (["1,234.5", "1.234,5", "1 234", "1,234,567"], "\t", [1234.5, 1234.5, 1234, 1234567]),
        (["−3", "5,6E-05", "+.5"], ";", [-3, 5.6e-5, 0.5]),
    ],
)
def test_decimal_marks(cells, separator, numbers):
    text = "\n".join(f"x{separator}{cell}" for cell in ["score", *cells])
    assert parse_table(text.encode(), "a.csv", EXPECTED).numbers("score") == numbers


def test_an_ambiguous_number_is_not_guessed():
    table = parse_table(b'sample_id,score\n"a\nb",1\nc,"1,234"\n', "a.csv", EXPECTED)
    table.numbers("score")
    assert [str(problem) for problem in table.problems] == [
        "a.csv, line 4, score: '1,234' may mean 1234 or 1.234. Write it one of those ways."
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"sample_id,score\na,0,5\n", "line 2: has 3 cells where the header has 2"),
        (b'sample_id,score\na,1\n"b,2\nc,3\n', "line 3: has a quote"),
        (b"sample_id,Score,score\n", "columns 2 and 3 are both 'score'"),
        (b'{"score": 1}\n{"score": 2\n{"score": 3}\n', "line 2: is not valid JSON"),
        (b'{"score": 1}\n[2]\n', "line 2: is not an object"),
        (b'{"score": "\\u0000"}', "holds a NUL"),
        (b'{"score": ' + b"[" * 40 + b"]" * 40 + b"}", "nested deeper"),
        (SAVED["xlsx"][:900], "not a whole xlsx"),
        (b"PAR1 cut short", "not a whole Parquet"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_table_is_explained(content, message):
    with pytest.raises(InputError, match=message):
        parse_table(content, "a", EXPECTED)


@given(st.lists(st.sampled_from([*'",;\n\r\t{}[]: 1é', "score", '"score"']), max_size=30))
def test_any_text_gives_even_columns_or_a_clear_error(pieces):
    try:
        table = parse_table("".join(pieces).encode(), "a", EXPECTED)
    except InputError:
        return
    assert {len(column) for column in table.columns.values()} == {len(table)}


@pytest.mark.parametrize(
    ("rows", "numbers", "noted"),
    [
        (["31.245;A kite, red", "29.870;3 by 1,5"], [31.245, 29.87], False),
        (["31.245;0.5"], [31.245], False),
        (["1.250;0,5", "900;1"], [1250, 900], True),
        (["1,250;x"], [1.25], False),
    ],
)
def test_only_numbers_are_evidence_for_the_decimal_mark(rows, numbers, noted):
    table = parse_table("\n".join(["score;other", *rows]).encode(), "a.csv", EXPECTED)
    assert (table.numbers("score"), bool(table.notes)) == (numbers, noted)


@pytest.mark.parametrize("rows", [["1.250;1,250"], ["1.250;", "0,5;", "0.5;"]])
def test_a_number_among_both_marks_is_not_guessed(rows):
    table = parse_table("\n".join(["score;other", *rows]).encode(), "a.csv", EXPECTED)
    table.numbers("score")
    assert "line 2, score: '1.250' may mean 1250 or 1.250" in str(table.problems[0])


@pytest.mark.parametrize(
    ("text", "encoding", "read_as"),
    [("Łódź", "cp1250", "£ódŸ"), ("été", "mac_roman", "ŽtŽ"), ("très", "mac_roman", "très")],
)
def test_text_that_is_not_unicode_is_quoted_as_it_was_read(text, encoding, read_as):
    (note,) = parse_table(f"sample_id\rowl\r{text}\r".encode(encoding), "a.csv", EXPECTED).notes
    assert f"Line 3 reads '{read_as}'" in note.message


@given(st.lists(st.sampled_from([*"é½≥猫🙂Ж°€“", "a_1", "Łódź", " "]), min_size=1, max_size=12))
def test_sound_utf8_is_never_taken_for_another_encoding(pieces):
    text = f"sample_id\n{''.join(pieces)}\n"
    assert decode_text(text.encode(), "a.csv") == (text, [])
