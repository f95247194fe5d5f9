"""The commands for users' own files."""

import csv
import io
import subprocess
import sys

import pandas as pd
import pytest

import arasent
from arasent.cli import main
from arasent.core.folders import asset

ROWS = [
    ["id", "الهاتف", "النص"],
    ["1234567890123456789", "0791234567", "الخدمة ممتازة 😍"],
    ["2", "NA", ""],
    ["3", "null", "سطر أول\nسطر ثان، سيئ 😡"],
    ["4", "1e5", "great service"],
]


@pytest.fixture
def here(tmp_path, monkeypatch, light):
    monkeypatch.chdir(tmp_path)
    arasent.save_model(light, "model")
    with open("in.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(ROWS)
    return tmp_path


def test_predict_keeps_every_row_and_value_and_sums_up(here, capsys):
    assert main(["predict", "in.csv", "--model", "model"]) == 0
    out, err = capsys.readouterr()
    rows = list(csv.reader(io.StringIO(out)))
    assert [row[:3] for row in rows] == ROWS
    assert [row[3] for row in rows[:4]] == ["predicted_label", "positive", "", "negative"] and rows[2][4] == ""
    assert "3 of 4 rows with model: " in err and "1 empty, 1 not in Arabic script" in err


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_labelling_a_labelled_file_overwrites_no_column(here, suffix):
    assert main(["predict", "in.csv", "--model", "model", "--probabilities", "-o", f"once.{suffix}"]) == 0
    assert main(["predict", f"once.{suffix}", "--model", "model", "-o", "twice.csv"]) == 0
    table = arasent.read_table("twice.csv")
    assert table.iloc[:, :3].to_numpy().tolist() == ROWS[1:] and "probability_neutral" in table
    assert table.predicted_label.tolist() == table.predicted_label_2.tolist()


def test_explain_prints_the_explanation(here, light, capsys):
    assert main(["explain", "الخدمة سيئة", "--model", "model"]) == 0
    assert capsys.readouterr().out.strip() == str(arasent.explain("الخدمة سيئة", light))


def test_the_bundled_model_labels_a_file_without_scikit_learn(here):
    script = (
        "import sys; from arasent.cli import main; main(['predict', 'in.csv']); assert 'sklearn' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"predicted_label" in done.stdout


def test_threads_change_neither_the_labels_nor_their_order(sample, monkeypatch):
    whole = arasent.predict(sample.text, probabilities=True)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setattr("arasent.data.texts.PART_ROWS", 25)
    pd.testing.assert_frame_equal(arasent.predict(sample.text, probabilities=True), whole, atol=1e-5)


def test_standard_input_in_another_process_without_torch_or_jupyter(here, light):
    script = (
        "import sys; from arasent.cli import main; main(['predict', '-', '--model', 'model']);"
        "main(['predict', 'in.csv', '-o', 'bundled.xlsx']);"
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()):"
        " assert main(['summarize', 'in.csv', '-o', 'summary.html']) == 0\n"
        "assert not {'torch', 'transformers', 'IPython', 'matplotlib', 'numba', 'fastcore'} & set(sys.modules)"
    )
    texts = ["رائع جدا", "", "سيئ جدا"]
    done = subprocess.run(
        [sys.executable, "-c", script], input="\n".join(texts).encode("cp1256"), capture_output=True, check=True
    )
    rows = list(csv.reader(io.StringIO(done.stdout.decode())))[1:]
    assert [row[1] for row in rows] == arasent.predict(texts, light).predicted_label.tolist()


@pytest.mark.parametrize(
    ("missing", "command", "extra"),
    [
        ("matplotlib", ["reproduce"], "all"),
        ("torch", ["train", str(asset("sample.tsv")), "--kind", "best", "-o", "new"], "neural"),
    ],
)
def test_a_missing_extra_names_the_command_that_adds_it(here, missing, command, extra):
    script = f"""import sys
class Absent:
    def find_spec(name, *_):
        if name == {missing!r}:
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent)
from arasent.cli import main
main({command})"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    (message,) = [line for line in said.splitlines() if not line.startswith(("Read ", "Trial fit"))]
    assert "pip install" in message and f"[{extra}]" in message


def test_train_evaluate_and_audit(here, capsys):
    sample = str(asset("sample.tsv"))
    assert main(["train", sample, "--kind", "multinomial_nb", "--label-column", "variety", "-o", "dialects"]) == 0
    assert "in 5 classes" in (out := capsys.readouterr().out) and "Majority-class baseline" in out
    assert main(["evaluate", sample, "--model", "model"]) == 0
    assert "trained on all 420 texts" in capsys.readouterr().out
    assert main(["audit", sample, "--against", "in.csv", "--text-column", "text"]) == 0
    assert "Overlap" in (out := capsys.readouterr().out) and "Emojis alone" in out


def test_a_label_map_and_a_split_column_reach_training_and_scoring(here, sample, capsys):
    codes = sample.label.map({"negative": -1, "neutral": 7, "positive": 1})
    table = sample[["text"]].assign(label=codes, split=["train", "train", "test"] * 140)
    table.to_csv("coded.csv", index=False)
    assert main(["evaluate", "coded.csv"]) == 1 and "--label-map" in capsys.readouterr().err
    options = ["coded.csv", "--label-map", "-1=negative,7=neutral,1=positive"]
    assert main(["train", *options, "-o", "new"]) == 0
    assert "7 as neutral" in capsys.readouterr().out
    held_out = arasent.load_model("new").held_out_
    assert main(["evaluate", *options, "--model", "new"]) == 0
    assert held_out.texts == 140 and str(held_out) in capsys.readouterr().out

    table.loc[0, "split"] = "spare"
    table.to_csv("coded.csv", index=False)
    assert main(["train", *options, "-o", "new"]) == 1 and "holds 'spare'" in capsys.readouterr().err


def test_predict_can_choose_among_fewer_classes(here, capsys):
    assert main(["predict", str(asset("sample.tsv")), "--classes", "positive,negative", "-o", "two.csv"]) == 0
    assert set(arasent.read_table("two.csv").predicted_label) == {"positive", "negative"}
    assert "with the bundled model" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict absent.csv --model model", "no such file"),
        ("predict binary.csv --model model", "binary"),
        ("predict in.csv --model model --text-column review", "no column 'review'"),
        ("predict in.csv --model model -o in.csv", "is the input file"),
        ("predict in.csv --model model -o model", "is a folder"),
        ("predict in.csv --model absent", "no model at absent"),
        ("predict in.csv --model .", "not a saved model"),
        ("report model", "holds no run"),
        ("report -o in.csv", "with .html"),
        ("reproduce --check --profile demo", "has a recorded run"),
        ("predict long.txt --model model", "limit of 1,000,000"),
        ("train one.csv -o new", "only the class"),
        ("train few.csv -o new", "Too few rows"),
        ("train few.csv -o .", "something other than a saved model"),
        ("train few.csv", "--output"),
        ("evaluate one.csv --model model --label-column stars", "no column 'stars'"),
        ("audit one.csv --against absent.csv", "no such file"),
        ("data fetch tweets", "choose from astc"),
        ("reproduce --profile huge", "demo, quick, cpu"),
        ("reproduce -p n 3", "Unknown parameter 'n': choose from ns"),
        ("reproduce -p ns three", "whole number"),
        ("reproduce --only nothing", "01_dataset"),
        ("reproduce --out .", "something other than a run"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(here, capsys, command, cause):
    (here / "binary.csv").write_bytes(bytes(range(256)) * 20)
    (here / "long.txt").write_text("كلمة " * 200_001, encoding="utf-8")
    for name, labels in (("one", ["positive"] * 20), ("few", ["positive", "negative"] * 2)):
        rows = "".join(f"نص رقم {number},{label}\n" for number, label in enumerate(labels))
        (here / f"{name}.csv").write_text(f"text,label\n{rows}", encoding="utf-8")
    before = {path: path.stat().st_mtime_ns for path in here.rglob("*")}
    assert main(command.split()) != 0
    out, err = capsys.readouterr()
    (message,) = [line for line in err.splitlines() if not line.startswith("Read ")]
    assert not out and cause in message
    assert before == {path: path.stat().st_mtime_ns for path in here.rglob("*")}
