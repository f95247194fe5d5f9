"""`summarize`: its counts, its correction, and the page and workbook that it writes."""

import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from openpyxl import load_workbook

import arasent
from arasent import InputError
from arasent.cli import main
from arasent.evaluation.shares import Correction
from arasent.evaluation.validated import text_hashes
from arasent.text.clauses import split_clauses

GOOD, BAD, PLAIN = "الخدمة ممتازة", "الأكل سيئ", "الاجتماع يوم الأحد"
MIXED = "الخدمة ممتازة ممتازة لكن الأكل سيئ"


class WordCounter:
    "A model whose every answer is known: it counts one good word and one bad one."

    def __init__(self, classes=("negative", "neutral", "positive"), learnt=()):
        self.classes_, self.text_hashes_ = np.array(classes), text_hashes(learnt)

    def predict_proba(self, texts):
        counts = np.array([[text.count("سيئ"), 0.1, text.count("ممتاز")] for text in texts])
        return counts / counts.sum(axis=1, keepdims=True)


def summarize(table, **options):
    return arasent.summarize(table, **{"model": WordCounter()} | options)


def values(row):
    return {name: round(score.value, 1) for name, score in row.drop("texts").items()}


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("الفندق حلو بس الأكل غالي", ["الفندق حلو", "الأكل غالي"]),
        ("جميل و لكنه بعيد إلا أن السعر جيد", ["جميل", "بعيد", "السعر جيد"]),
        ("good food but slow service", ["good food", "slow service"]),
        ("نظيف، هادئ، جميل", ["نظيف، هادئ، جميل"]),
        ("السعر 1,500.50 في t.co/abc بسيط", ["السعر 1,500.50 في t.co/abc بسيط"]),
        ("رائع!!! سيئ؟\nعادي", ["رائع!!!", "سيئ؟", "عادي"]),
        ("حلو ولكنّ السعر غالي، لكنّه قريب", ["حلو", "السعر غالي", "قريب"]),
        ("اللُبس جميل والموظف بسّام", ["اللُبس جميل", "والموظف بسّام"]),
        ("...", []),
    ],
)
def test_clauses(text, clauses):
    assert split_clauses(text) == clauses


def test_a_mixed_review_counts_on_both_sides_and_once_on_each():
    found = summarize([MIXED, f"{GOOD}. وخدمتهم ممتازة", "", BAD, PLAIN])
    assert values(found.shares.iloc[0]) == {"positive": 50, "neutral": 25, "negative": 25} and found.mixed == 1
    assert found.themes.T.to_dict("list") == {"food and drink": [2, 0, 2], "staff and service": [2, 2, 0]}
    assert found.phrases.loc[GOOD].tolist() == ["praise", 2]
    assert set(found.quotes.query("side == 'complaints'").quote) == {BAD}
    assert all(
        quote in [MIXED, f"{GOOD}. وخدمتهم ممتازة", "", BAD][row - 1] for row, quote in found.quotes.quote.items()
    )


def test_a_negated_phrase_keeps_its_negator():
    found = summarize([f"لا أنصح بالمكان {word} سيئ" for word in ("لأنه", "فهو", "إنه")])
    assert found.phrases.index.tolist() == ["لا أنصح"]


def test_parts_add_up_to_the_whole(monkeypatch):
    table = pd.DataFrame({"text": [MIXED, GOOD, f"{BAD} جدا", PLAIN] * 25, "branch": ["a", "b"] * 50})
    whole = summarize(table, by="branch")
    monkeypatch.setattr("arasent.summarizing._PART_ROWS", 40)
    in_parts = summarize(table, by="branch")
    assert whole.by_group.equals(in_parts.by_group) and whole.themes.equals(in_parts.themes)
    assert whole.phrases.equals(in_parts.phrases) and in_parts.mixed == 25
    assert values(whole.by_group.loc["b"]) == {"positive": 50, "neutral": 50, "negative": 0}


def test_your_own_themes_come_from_a_dictionary_or_a_file(tmp_path):
    texts = ["خدمة العملاء ممتازة", "وبفرعهم الدعم سيئ", "خدمة ممتازة"]
    (tmp_path / "themes.csv").write_text("theme,words\nالدعم,خدمة العملاء، دعم\nفروع,الفرع\n", "utf-8")
    for themes in ({"الدعم": ["خدمة العملاء", "دعم"], "فروع": "الفرع"}, tmp_path / "themes.csv"):
        assert summarize(texts, themes=themes).themes.T.to_dict("list") == {"الدعم": [2, 1, 1], "فروع": [1, 0, 1]}
    with pytest.raises(InputError, match="over two words"):
        summarize(texts, themes={"a": "one two three"})


@pytest.fixture
def half_wrong():
    "The model calls half of the texts negative, and the labelled fifth shows that half of those are positive."
    texts = [f"{text} {number}" for number, text in enumerate([GOOD, GOOD, BAD, BAD] * 50)]
    return pd.DataFrame({"text": texts, "label": ["Pos", "إيجابي", "positive", "NEG"] * 10 + [None] * 160})


def test_labels_correct_the_shares_and_check_the_model(half_wrong):
    found = summarize(half_wrong)
    assert [values(row)["negative"] for _, row in found.shares.iterrows()] == [25, 50]
    assert found.confidence.checked.sum() == 40 and found.confidence.accuracy.iloc[0].value == 75
    assert "40 texts that have a label" in found.basis


def test_labels_that_cannot_check_the_model_correct_nothing(half_wrong):
    only_complaints = half_wrong.assign(label=["negative"] * 40 + [None] * 160)
    for found in (summarize(only_complaints), summarize(half_wrong, label_column="none")):
        assert values(found.shares.iloc[0])["negative"] == 50 and "the model's own, uncorrected" in found.basis


def test_labels_that_cannot_check_the_model_still_count_for_their_own_rows(half_wrong):
    learnt = summarize(half_wrong, model=WordCounter(learnt=half_wrong.text[:40]))
    assert values(learnt.shares.iloc[0])["negative"] == 45 and "count 40 labels" in learnt.basis  # 10 + 80 of 200
    few = summarize(half_wrong[20:44])
    assert values(few.shares.iloc[0])["negative"] == 29.2 and "uncorrected" in few.basis  # 5 + 2 of 24


def test_the_column_of_groups_is_never_taken_for_the_texts():
    products = [f"غسالة أوتوماتيك بتحميل أمامي موديل {number}" for number in range(10)]
    table = pd.DataFrame(
        {"product": products, "answer": [f"{word} {n}" for n, word in enumerate(["ممتاز", "سيئ"] * 5)]}
    )
    assert values(summarize(table, by="product").shares.iloc[0]) == {"positive": 50, "neutral": 0, "negative": 50}
    with pytest.raises(InputError, match="--text-column"):
        summarize(table.assign(answer=range(10)), by="product")


def test_groups_keep_long_names_apart_and_numbers_in_order():
    names = ["غسالة " * 30 + colour for colour in ("بيضاء", "سوداء")]
    assert len(summarize(pd.DataFrame({"text": [GOOD, BAD], "product": names}), by="product").by_group) == 2
    stars = pd.DataFrame({"text": GOOD, "floor": [10, None, None, 2, 10, 1]})
    assert summarize(stars, by="floor").by_group.index.tolist() == ["1", "2", "10", "(blank)"]


def test_a_column_is_taken_for_labels_only_if_that_is_evident():
    table = pd.DataFrame({"text": [GOOD, BAD] * 2, "rating": [5, 5, 5, 1]})
    assert values(summarize(table).shares.iloc[0])["negative"] == 50
    assert values(summarize(table, label_column="rating").shares.iloc[0])["negative"] == 25
    topics = table.assign(label=["sport", "news"] * 2)
    assert "labels were not used" in summarize(topics).notes[-1]
    with pytest.raises(InputError, match="none of the model's"):
        summarize(topics, label_column="label")


def test_labels_from_one_group_are_called_not_random(half_wrong):
    assert "do not look random, by their groups" in repr(summarize(half_wrong.assign(g=np.arange(200) // 50), by="g"))


def test_corrected_intervals_hold_the_true_share_of_the_file_and_of_a_group():
    generator, classes, held = np.random.default_rng(0), pd.CategoricalDtype([False, True]), []
    for _ in range(20):
        in_group = generator.random(3000) < 0.1
        truth = generator.random(3000) < np.where(in_group, 0.8, 0.2)
        predicted, checks = generator.random(3000) < np.where(truth, 0.7, 0.1), np.arange(3000) < 200
        rows = pd.DataFrame({"predicted": predicted, "label": truth}, dtype=classes).assign(checks=checks)
        rows["label"] = rows.label.where(checks)
        whole, group = (Correction(rows)(part)[True] for part in (rows, rows[in_group]))
        held.append([whole.low < 26 < whole.high < whole.low + 13, group.low < 80 < group.high < group.low + 45])
    assert (np.mean(held, axis=0) >= 0.85).all()


@pytest.mark.parametrize("suffix", ["html", "xlsx"])
@pytest.mark.parametrize(
    ("texts", "classes"),
    [([GOOD, BAD], ["a", "b", "c"]), ([GOOD, BAD], [-1, 0, 1]), (["..."], None), (["😍"], None), ([PLAIN], None)],
)
def test_any_model_and_any_texts_give_a_summary(texts, classes, suffix, tmp_path):
    found = summarize(texts, model=WordCounter(classes) if classes else WordCounter())
    found.save(tmp_path / f"summary.{suffix}")
    assert f"Of {len(texts)} text" in repr(found) and len(found.themes) == (2 if classes == [-1, 0, 1] else 0)
    assert ("-1 as negative" in repr(found)) == (classes == [-1, 0, 1])


def test_users_text_stays_text_in_the_page_the_notebook_and_the_workbook(tmp_path):
    marks = ["<script>alert(1)</script>", '=HYPERLINK("x")', "<r>a</r>", '"><img src=x>', "{=1+1}"]
    table = pd.DataFrame({"text": [f"{mark} {BAD}\u202e" for mark in marks], "<i>": marks, "date": "2024-01-05"})
    found = summarize(table, by="<i>", date="date", themes={marks[0]: "أكل"})
    found.save(tmp_path / "s.html")
    for html in ((tmp_path / "s.html").read_text("utf-8"), found._repr_html_()):
        page = BeautifulSoup(html, "html.parser")
        assert not page.select("script, img, r, i, link, [src]") and "\u202e" not in html
        assert set(marks) <= {one.text for one in page.select("bdi")}
    found.save(tmp_path / "s.xlsx")
    cells = [cell for sheet in load_workbook(tmp_path / "s.xlsx") for row in sheet.rows for cell in row]
    assert set(marks) <= {cell.value for cell in cells} and "f" not in {cell.data_type for cell in cells}


def test_the_command_gives_what_python_does(sample, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("arasent.data.delimited.BLOCK_SIZE", 10_000)
    table = sample[["text"]].assign(
        variety=["a", "b", "c"] * 140, day=["01/02/2024", "01/03/2024"] * 210, label=sample.label[::4]
    )
    table.to_csv("in.csv", index=False)
    command = ["summarize", "in.csv", "--by", "Variety", "--date", "day"]
    assert main([*command, "--date-order", "dmy", "-o", "s.xlsx"]) == 0
    expected = arasent.summarize(table, "variety", "day", date_order="dmy")
    assert capsys.readouterr().out.strip() == repr(expected)
    months = pd.read_excel("s.xlsx", "By month", header=2, index_col=0, engine="openpyxl")
    assert months["negative low"].to_dict() == pytest.approx(expected.by_month.negative.str[1].to_dict(), abs=1e-4)
    table.to_excel("in.xlsx", index=False)
    for arguments, message in [
        (command, "--date-order"),
        (["summarize", "in.csv", "--by", "branch"], "give --by one of"),
        (["summarize", "in.csv", "-o", "s.pdf"], r"\.html or \.xlsx"),
        (["summarize", "in.xlsx", "-o", "in.xlsx"], "is the input file"),
    ]:
        assert main(arguments) == 1 and re.search(message, capsys.readouterr().err)


@pytest.mark.parametrize("column", ["label", "kind of remark"])
def test_labels_in_another_case_are_the_models_classes(column):
    model = WordCounter(("Complaint", "Other", "Praise"))
    texts = [f"{text} {number}" for number in range(30) for text in (GOOD, BAD)]
    exact, lower = (
        arasent.summarize(pd.DataFrame({"text": texts, column: labels * 30}), model=model)
        for labels in (["Praise", "Complaint"], ["praise", "complaint"])
    )
    assert repr(lower) == repr(exact) and "50% are Complaint, 50% are Praise." in repr(lower)
