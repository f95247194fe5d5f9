"""Dates as people type them, and as programs export them."""

import datetime

import pandas as pd
import pytest

from arasent import InputError
from arasent.data.dates import read_months

MARCH_2024 = """2024-03-05 | 2024/3/5 | 2024.03.05 | 2024-03-31T23:59:59.123+03:00 | 2024-03-05 10:15:00Z | 20240305
| 25/03/2024 | 25-3-24 | 25.03.2024 | 25/03/2024 9:05 PM | ٢٥/٠٣/٢٠٢٤ ٩:٠٥ م | 2024/03/05م | \u200f25\u200f/3\u200f/2024
| 5 March 2024 | March 5th, 2024 | 05-Mar-24 | Tuesday, 5 March 2024 at 10:15 GMT+3 | Tue Mar 05 20:19:24 +0000 2024
| ٥ مارس ٢٠٢٤ | 5 اذار 2024 | March 2024 | 2024-03 | 03/2024 | 3.2024 | 45356 | 45356.75 | 45,356 | ٤٥٣٥٦ | 1709596800
| 1709596800000 | ۲۰۲۴/۰۳/۰۵ | '2024-03-05 | 2024/03/05 3:15:22 PM GMT+3 | 2024/03/05 3:15:22 م غرينتش+3
| 2024/03/05 3:15:22 AM GMT-5 | 2024/03/05 3:15 PM GMT+5:30 | 2024-03-05 10:15:00 -0500
| Tue Mar 05 2024 20:19:24 GMT+0300 (Arabian Standard Time)"""


def months(cells, order=None):
    return [str(month) for month in read_months(pd.Series(cells, dtype=object), order)[0]]


def test_every_spelling_gives_the_same_month():
    cells = [cell.strip() for cell in MARCH_2024.split("|")]
    cells += [datetime.date(2024, 3, 5), pd.Timestamp("2024-03-31 23:00", tz="Asia/Riyadh"), 45356, 45356.0]
    assert {cell: month for cell, month in zip(cells, months(cells), strict=True) if month != "2024-03"} == {}


def test_months_of_two_words_are_told_apart():
    names = ["كانون الثاني", "تشرين الأول", "تشرين ثاني", "كانون الاول"]
    assert months([f"5 {name} 2023" for name in names]) == ["2023-01", "2023-10", "2023-11", "2023-12"]


def test_one_clear_date_settles_the_order_of_the_others():
    assert months(["03/04/2024", "25/04/2024", "2024-01-02"]) == ["2024-04", "2024-04", "2024-01"]
    assert months(["03/04/2024", "04/25/2024", "2024-01-02"]) == ["2024-03", "2024-04", "2024-01"]
    assert months(["25/12/23", "25/01/24", "03/04/24", "09/04/24"]) == ["2023-12", "2024-01", "2024-04", "2024-04"]
    assert months(["04/04/2024"]) == ["2024-04"]
    assert [months(["03/04/05"], order)[0] for order in ("dmy", "mdy", "ymd")] == ["2005-04", "2005-03", "2003-04"]


@pytest.mark.parametrize(
    ("cells", "order", "message"),
    [
        (["03/04/2024", "2024-04-25"], None, "'03/04/2024' may have its day or its month first.*--date-order"),
        (["25/04/2024", "04/25/2024"], None, "'25/04/2024' has its day first, and '04/25/2024' its month"),
        (["24/03/05", "24/03/25", "24/04/06"], None, "'24/03/05' may have its year first.*--date-order ymd"),
        (["0501234567"], None, "no Gregorian date"),
        (["1445/09/12", "12 رمضان 1445"], None, "no Gregorian date, such as '1445/09/12'"),
        (["", None], None, "empty"),
        (["2024-01-01"], "dym", "choose from dmy, mdy, ymd"),
    ],
)
def test_an_unclear_column_is_refused_with_the_fix(cells, order, message):
    with pytest.raises(InputError, match=message):
        months(cells, order)


def test_what_is_no_date_gets_no_month_and_is_counted():
    others = ["Q1 2024", "31/02/2024", "2024", "5 March", "منذ 3 أيام", "7", "N/A", ""]
    found, (note,) = read_months(pd.Series(["2024-01-05"] * 8 + others))
    assert found[8:].isna().all() and "unreadable: 8." in note and note.endswith(": 6.") and "Q1 2024" in note


@pytest.mark.parametrize("cell", ["2024-03-05 10:30:00-05", "2024-03-05 10:30:00,123"])
def test_a_databases_or_a_logs_time_is_ignored(cell):
    assert months([cell]) == months(["2024-03-05"])
