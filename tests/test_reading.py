"""Users' files: every row arrives, as typed, or the error says why not."""

import csv
import datetime
import io
import json
import re
import subprocess
import sys
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from arasent.core.errors import InputError
from arasent.data.delimited import read_delimited
from arasent.data.reading import read_table
from arasent.data.texts import MAX_TEXT_CHARACTERS

ROWS = [
    ["1234567890123456789", "الخدمة ممتازة, شكرا; حقا", "positive"],
    ["007", 'قال "لا"\nثم ذهب', "negative"],
    ["3", "NA", "neutral"],
    ["4", "", "neutral"],
]
HEADER = ["id", "text", "label"]
QUICK = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def as_csv(rows, **options):
    buffer = io.StringIO()
    csv.writer(buffer, **options).writerows(rows)
    return buffer.getvalue()


def as_workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def parse_delimited(text, suffix=".csv"):
    return pd.concat(read_delimited(io.StringIO(text, newline=""), suffix))


def cells(table):
    return [list(table.columns), *table.to_numpy().tolist()]


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1256"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("name", ["data.CSV", "data.txt"])
def test_encodings_and_separators(read, encoding, separator, name):
    assert cells(read(as_csv([HEADER, *ROWS], delimiter=separator).encode(encoding), name)) == [HEADER, *ROWS]


@pytest.mark.parametrize("text", ["جيد", "ه" * 50, "رااااائع!!!!!! ؟؟؟", "ok تمام", "café جميل"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1256"])
def test_very_short_files(read, text, encoding):
    assert read(text.encode(encoding), "a.txt")["text"].tolist() == [text]


def test_one_word_in_windows_1256_is_read_rightly_or_refused(read, sample):
    words = sorted({word for text in sample.text for word in text.split() if re.fullmatch("[ء-غف-ي]+", word)})[::10]
    refused = 0
    for word in words:
        try:
            assert read(f"text\n{word}\n".encode("cp1256")).text.tolist() == [word]
        except InputError as error:
            assert "--encoding" in str(error)
            refused += 1
    assert refused < len(words) / 2


@pytest.mark.parametrize("text", ["😂😂💔🙏🏻", "ﷺ ﻻ ۞ ━━━ ✿✿", "charset=cp1256 جميل", "جميل\x00"])
def test_messy_utf8_is_still_utf8(read, text):
    assert read(text, "a.txt")["text"].tolist() == [text]


@pytest.mark.parametrize(
    "above",
    ["sep=,\n", "تقرير المبيعات\n\n", "Report,,\n,,\n", "Date,Monday\nBy,Salma\n\n", "Keys,Content,\n", "\n\n"],
)
def test_rows_above_the_header(read, above):
    assert cells(read(above + as_csv([HEADER, *ROWS]))) == [HEADER, *ROWS]


@pytest.mark.parametrize("blank", ["\n", "   \n", ",,\n", " , ,\n", ",,,,,\n"])
def test_blank_rows_in_a_table_change_nothing(read, blank):
    assert cells(read(as_csv([HEADER, ROWS[0]]) + blank + as_csv(ROWS[1:]) + blank)) == [HEADER, *ROWS]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", "\nجميل\n\nسيئ\n\n \n", ["", "جميل", "", "سيئ"]),
        ("a.txt", 'جميل, جدا\r"سيئ, للأسف\rأ\u2028ب\x0cج', ["جميل, جدا", '"سيئ, للأسف', "أ\u2028ب\x0cج"]),
        ("a.txt", "جميل,جدا\nسيئ,للأسف\n", ["جميل,جدا", "سيئ,للأسف"]),
        ("a.txt", "جميل\tجدا\nسيئ\nعادي\n", ["جميل\tجدا", "سيئ", "عادي"]),
        ("a.txt", "[صورة] جميل\n{قل} خيرا\n", ["[صورة] جميل", "{قل} خيرا"]),
        ("a.csv", "text\nجميل,جدا\nسيئ,1\n", ["جميل,جدا", "سيئ,1"]),
        ("a.csv", "جميل, جدا\nسيئ, للأسف\n", ["جميل, جدا", "سيئ, للأسف"]),
        ("a.csv", 'text\n"أ,\nب"\n\n"ج" د\n""\n', ["أ,\nب", "", '"ج" د', ""]),
        ("a.csv", "ممتاز\nالأكل بارد والخدمة بطيئة جدا\n", ["ممتاز", "الأكل بارد والخدمة بطيئة جدا"]),
        ("a.csv", "text,\nجميل,\n", ["جميل"]),
        ("a.csv", 'text\nأ\n"ب\nج\n', ["أ", '"ب', "ج"]),
        ("a.csv", "text\n", []),
        ("a.tsv", '"قال\nثم سكت"\n', ['"قال', 'ثم سكت"']),
    ],
)
def test_one_column(read, name, content, texts):
    assert read(content, name).to_dict("list") == {"text": texts}


@pytest.mark.parametrize(
    ("content", "header", "rows"),
    [
        ("جميل,pos\nسيئ,neg\n", ["column_1", "column_2"], 2),
        ("تعليق,pos\nسيئ,neg\n", ["column_1", "column_2"], 2),
        ("جميل,1\n,0\nتعليق,\nسيئ,0\n", ["column_1", "column_2"], 4),
        ("جميل,\nسيئ,neg\nرائع,pos\n", ["column_1", "column_2"], 3),
        ("هدف رائع,رياضة\nارتفع السهم,مال\nفاز الفريق,رياضة\n", ["column_1", "column_2"], 3),
        ("ما رأيك في الخدمة التي قدمت لك؟,الدرجة\nجميل,5\nسيئ,1\n", ["ما رأيك في الخدمة التي قدمت لك؟", "الدرجة"], 2),
        ("foo,bar\nجميل,رائع\n", ["foo", "bar"], 1),
        ("عنوان ما\n\nfoo,bar\nجميل,1\n", ["foo", "bar"], 1),
        ("text,label\n", ["text", "label"], 0),
        ("text,label\nجميل,pos,\nسيئ,neg,\n", ["text", "label"], 2),
        ("text,n,n,,n_2\nأ,1,2,3,4\n", ["text", "n", "n_3", "column_4", "n_2"], 1),
    ],
)
def test_headers(read, content, header, rows):
    table = read(content)
    assert (list(table.columns), len(table)) == (header, rows)


def test_a_space_after_each_separator(read):
    assert cells(read('id, text\n1, "أ, ب"\n2, ج\n')) == [["id", "text"], ["1", "أ, ب"], ["2", "ج"]]


@pytest.mark.parametrize("texts", [['"قال', "لي", 'وسكت"'], ['"قال', "لي"], ['"أ" ب', '"ج"'], ['أ "ب"', '"ج"']])
def test_stray_quotes_in_a_tsv(read, texts):
    assert read("".join(f"pos\t{text}\n" for text in texts), "a.tsv")["column_2"].tolist() == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"\xef\xbb\xbf \n", "empty"),
        ("a.csv", ",,\n,,\n", "empty"),
        ("a.csv", bytes(range(256)) * 4, "binary"),
        ("a.csv", "text\nالخدمة ممتازة".encode("utf-16-le"), "unknown encoding"),
        ("a.csv", "text\nجميل\nالخدمة".encode()[:-1], "not UTF-8.*--encoding"),
        ("a.csv", 'text,label\nأ,1\n"ب,0\nج,1\n', "row 3 .* unclosed quote"),
        ("a.csv", 'text,label\n"أ,1\n"ب",0\n', "row 2 .* unclosed quote"),
        ("a.csv", 'text,label\n"أ\nب",1\nج, د,0\n', "row 3 has more than 2 cells; put quotes"),
        ("a.csv", "أ,pos\nب, ج,neg\nد,pos\n", "row 2 has more than 2"),
        ("a.tsv", "text\tlabel\nأ\nب\t1\n", "row 2 has fewer than 2"),
        ("a.jsonl", '{"text": "أ"}\n\n{"text": \n', "line 3 is not valid JSON"),
        ("a.jsonl", '{"text": "أ"}\n5\n', "record 2 is not an object"),
        ("a.jsonl", "[" * 100_000, "too large"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600), r"old \.xls"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged workbook"),
        ("a.xlsx", "text\nأ\n", "rename it"),
        ("a.xlsx", as_workbook(a=[]), "empty"),
        ("a.xlsx", as_workbook(a=[HEADER, *ROWS], b=[HEADER, ROWS[0]]), "several sheets .*'a', 'b'"),
        ("a.xlsx", as_workbook(a=[HEADER, *ROWS], b=ROWS), "several sheets"),
        ("a.parquet", b"PAR1 cut short", "damaged"),
        ("a.pdf", b"%PDF-1.7 text", "PDF"),
        ("a.csv", "id,text\n1," + "ا" * (MAX_TEXT_CHARACTERS + 1), "row 1 .* limit of 1,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 and value.isascii() else "",
)
def test_bad_input(read, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        read(content, name)
    assert name in str(error.value) and "\n" not in str(error.value)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "absent.csv")


def test_a_text_at_the_limit_is_read_whole(read):
    text = 'نص "\n' * (MAX_TEXT_CHARACTERS // 5)
    assert read(as_csv([["id", "text"], ["1", text]]))["text"].tolist() == [text]


def test_workbook_values(read):
    day = datetime.date(2024, 1, 31)
    rows = [["تقرير"], [], [None, "id", "text", "n", "day"], [None, "007", "NA", 5, day], [], [None, 8, None, 2.5]]
    table = read(as_workbook(notes=[["exported on Monday"]], data=rows, unused=[]), "a.XLSX")
    assert cells(table) == [["id", "text", "n", "day"], ["007", "NA", 5, day], [8, "", 2.5, None]]
    assert type(table["n"][0]) is int
    assert table.attrs["notes"] == ["skipped 1 title row(s) above the header", "read only the sheet 'data'"]


def test_json_values(read):
    records = [{"id": 10**30, "text": "أ\u2028ب😂", "tags": [1]}, {"text": "\\ud83d \ud83d", "ok": True}]
    expected = [["id", "text", "tags", "ok"], [10**30, "أ\u2028ب😂", [1], None], [None, "\\ud83d \ufffd", None, True]]
    assert cells(read("\n\n".join(map(json.dumps, records)), "a.jsonl")) == expected
    assert cells(read(json.dumps(records, indent=1), "a.json")) == expected


def test_parquet_types(tmp_path):
    columns = {"id": [2**62 + 1, None], "text": ["أ", "NA"], "price": [Decimal("1.10"), None]}
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert table.iloc[0].tolist() == [2**62 + 1, "أ", Decimal("1.10")] and table["text"][1] == "NA"


def test_a_folder_per_class(tmp_path):
    files = {"pos/1.txt": "جميل\nجدا", "neg/old/1.TXT": "سيئ", "neg/2.txt": "", "pos/.hidden": "x", "README.txt": "x"}
    for name, text in files.items():
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).write_bytes(text.encode("cp1256"))
    assert cells(read_table(tmp_path / "data")) == [
        ["text", "label", "file"],
        ["", "neg", "neg/2.txt"],
        ["سيئ", "neg", "neg/old/1.TXT"],
        ["جميل\nجدا", "pos", "pos/1.txt"],
    ]
    assert cells(read_table(tmp_path / "data/pos")) == [["text", "file"], ["جميل\nجدا", "1.txt"]]


@pytest.mark.parametrize(
    "content",
    ["أ, ب\n".encode(), 'text\n"أ, ب"\n'.encode("utf-16"), '{"text": "أ, ب"}'.encode(), as_workbook(a=[["أ, ب"]])],
    ids=["lines", "csv", "jsonl", "xlsx"],
)
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content), encoding="ascii"))
    assert cells(read_table("-")) == [["text"], ["أ, ب"]]


def test_importing_is_light():
    code = "import sys, arasent.data.columns, arasent.data.writing; print({'sklearn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@QUICK
@given(st.lists(st.text('اب a1,;|"\n\r\x00', max_size=8), max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_whatever_a_csv_writer_wrote_is_read_back(texts, separator, irregular):
    rows = [["id", "text"], *([str(number), text] for number, text in enumerate(texts))]
    assert cells(parse_delimited(as_csv(rows, delimiter=separator) + (separator * 5 + "\n") * irregular)) == rows


@QUICK
@given(st.lists(st.text('اب ,;"', max_size=6), min_size=1, max_size=6))
def test_an_unquoted_tsv_loses_no_row(texts):
    assert len(parse_delimited("".join(f"pos\t{text}\n" for text in texts), ".tsv")) == len(texts)


@settings(QUICK, max_examples=400)
@given(
    st.lists(st.sampled_from([*'ا1 ,;\t"\n\r', "text", "label", "pos", "sep=;\n"]), max_size=14).map("".join),
    st.sampled_from([".csv", ".tsv", ".txt", ""]),
)
def test_any_text_is_read_or_refused_on_one_line(text, suffix):
    try:
        assert not text.strip() or parse_delimited(text, suffix).columns.is_unique
    except InputError as error:
        assert "row" in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("resource", "file", "rows"),
    [
        ("astc", "Arabic_tweets_positive_20190413.tsv", 29_849),
        ("astc", "Arabic_tweets_negative_20190413.tsv", 28_902),
        ("astd", "Tweets.txt", 10_006),
        ("arsentd-lev", "ArSenTD-LEV.tsv", 4_000),
        ("eesa", "EESA-Train.csv", 2_464),
        ("nileulex", "NileULex_v0.27.xlsx", 5_953),
        ("umsab-arabic", "train_text.txt", 1_839),
    ],
)
def test_real_files_keep_their_rows(real, resource, file, rows):
    assert len(read_table(real(resource) / file)) == rows
