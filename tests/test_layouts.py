"""Splits, labels and groups that a file gives by its layout, and not in a plain column."""

import datetime

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook

import arasent
from arasent.cli import main
from arasent.data.writing import write_table


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["label_name", "sentiment_id", "class_name", "اسم التصنيف"])
def test_a_column_that_names_the_class_beats_another_category(sample, name):
    table = pd.DataFrame({"text": sample.text, "branch": ["جدة", "الرياض"] * 210, name: sample.label})
    table.assign(predicted_label="positive").to_csv("in.csv", index=False)
    assert arasent.read_labelled("in.csv").attrs["label_column"] == name


@pytest.mark.parametrize("pattern", ["{}-00000-of-00001.parquet", "{}.parquet", "default/{}/0000.parquet"])
def test_the_parts_of_a_hub_dataset_keep_their_splits(sample, tmp_path, pattern):
    for split, rows in {"train": sample[:60], "test": sample[60:90]}.items():
        path = tmp_path / "data" / pattern.format(split)
        path.parent.mkdir(parents=True, exist_ok=True)
        rows[["text", "label"]].to_parquet(path, index=False)
    rows = arasent.read_labelled("data")
    assert rows.text[rows.split == "test"].tolist() == sample.text[60:90].tolist() and len(rows) == 90


def test_folders_of_classes_under_train_and_test(sample, tmp_path):
    expected = sample[:40].assign(split=["train", "test"] * 20)[["text", "label", "split"]]
    for number, text, label, split in expected.itertuples():
        (tmp_path / "data" / split / label).mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / split / label / f"{number}.txt").write_text(text, "utf-8")
    assert sorted(arasent.read_labelled("data").to_numpy().tolist()) == sorted(expected.to_numpy().tolist())


def test_train_and_test_are_never_classes(tmp_path):
    for split in ("train", "test"):
        (tmp_path / "data" / split).mkdir(parents=True)
        (tmp_path / "data" / split / "1.txt").write_text("الخدمة ممتازة", "utf-8")
    assert list(arasent.read_table("data")) == ["text", "split", "file"]


def test_a_merged_cell_belongs_to_each_of_its_rows_and_adds_none():
    book = Workbook()
    for row in [("branch", "text"), ("جدة", "ممتاز"), (None, "سيئ"), ("الرياض", "جيد"), (), (None, "بطيء")]:
        book.active.append(row)
    for merged in ("A2:A3", "A4:A5", "B4:B5"):
        book.active.merge_cells(merged)
    book.save("in.xlsx")
    assert arasent.read_table("in.xlsx").branch.tolist() == ["جدة", "جدة", "الرياض", ""]


def test_a_duration_stays_a_duration():
    write_table(pd.DataFrame({"wait": [datetime.timedelta(hours=26)]}, dtype=object), "out.xlsx")
    assert load_workbook("out.xlsx").active["A2"].value == datetime.timedelta(hours=26)


def test_a_second_file_is_read_by_name_and_its_gaps_are_counted(sample, capsys):
    table = sample.assign(note="لا توجد ملاحظات")
    table[::2][["note", "text", "label"]].to_csv("a.csv", index=False)
    test = table[1::2].reset_index()
    test.assign(label=test.label.where(test.index >= 30))[["text", "note", "label"]].to_csv("b.csv", index=False)
    assert main(["compare", "a.csv", "--text-column", "2", "--test", "b.csv", "--kinds", "sgd"]) == 0
    said = "".join(capsys.readouterr())
    assert "b.csv: texts from 'text'" in said and "Left out 30 rows" in said
