"""compare, the tables that it and evaluate write, doubtful labels, and how users' text is shown."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, permutation_test
from sklearn.metrics import f1_score

import arasent
from arasent import InputError
from arasent.cli import main
from arasent.evaluation.folds import learnable_rows, make_folds
from arasent.evaluation.paired_tests import permutation_p
from arasent.evaluation.results import Result
from arasent.evaluation.significance import holm
from arasent.evaluation.splits import as_pair
from arasent.models.kinds import make_model

HOSTILE = {"negative": "=cmd|x!A1", "neutral": "<b>$5 & 10%", "positive": "ممتاز"}


@pytest.fixture(scope="module")
def rows(sample):
    "Texts of which no two are alike."
    return learnable_rows(sample[::4]).drop_duplicates("group")[["text", "label"]].reset_index(drop=True)


def test_the_paired_test_agrees_with_scipy():
    generator = np.random.default_rng(0)
    truth = generator.choice(3, 60, p=[0.6, 0.3, 0.1])
    first, second = (np.where(generator.random(60) < right, truth, generator.choice(3, 60)) for right in (0.7, 0.5))

    def macro_f1(predicted):
        return np.mean(
            [
                2 * (predicted[truth == one] == one).sum() / ((truth == one).sum() + (predicted == one).sum())
                for one in range(3)
            ]
        )

    theirs = permutation_test(
        (first, second), lambda a, b: macro_f1(a) - macro_f1(b), permutation_type="samples", n_resamples=2000, rng=0
    )
    pair = Result(truth, first), Result(truth, second)
    assert permutation_p(*pair) == pytest.approx(theirs.pvalue, abs=0.04)
    wins, losses = (pair[0].correct & ~pair[1].correct).sum(), (pair[1].correct & ~pair[0].correct).sum()
    assert permutation_p(*pair, "accuracy") == pytest.approx(binomtest(wins, wins + losses).pvalue, abs=0.015)


def test_holm_agrees_with_statsmodels():
    from statsmodels.stats.multitest import multipletests

    values = np.random.default_rng(0).random(12) ** 3
    assert np.allclose(holm(values), multipletests(values, method="holm")[1])


def test_light_is_weighted_as_train_weighs_it(rows):
    skewed = rows.assign(label=rows.label.map({"negative": "complaint"}).fillna("other"))
    skewed = skewed.drop(skewed.index[skewed.label == "complaint"][::2])
    found, model = arasent.compare(skewed.text, skewed.label, "light"), arasent.train(skewed.text, skewed.label)
    assert found.predictions.light.sort_index().tolist() == model.held_out_labels_.sort_index().tolist()
    assert found.keywords["light"]["classifier"].class_weight == "balanced"


@pytest.mark.parametrize("kind", ["light", "linear_svc", "svc", "sgd"])
def test_a_bare_kind_has_probabilities_that_agree_with_its_labels(kind, rows):
    model = make_model(kind).fit(*as_pair(rows[::2]))
    chances = model.predict_proba(rows.text)
    assert np.allclose(chances.sum(axis=1), 1)
    assert model.classes_[chances.argmax(axis=1)].tolist() == model.predict(rows.text).tolist()


def test_shared_work_changes_no_answer(rows):
    found = arasent.compare(rows.text, rows.label, "linear_svc,multinomial_nb,light", folds=2)
    for kind, answers in found.predictions.items():
        for fold in make_folds(learnable_rows(rows), 2):
            alone = make_model(kind).fit(*as_pair(fold.train)).predict(fold.test.text)
            assert answers[fold.test.index].tolist() == alone.tolist()
        expected = 100 * f1_score(found.rows.label, answers, average="macro")
        assert found.scores.loc[kind, "macro-F1"].value == pytest.approx(expected)


def test_kinds_with_an_encoder_answer_the_same_rows(rows, tiny_encoder):
    found = arasent.compare(rows.text[:40], rows.label[:40], "embeddings,transformer", folds=2, encoder=tiny_encoder)
    assert found.predictions.shape == (40, 2) and found.predictions.isin(set(rows.label)).all(axis=None)


def test_a_saved_model_is_scored_only_on_texts_that_are_new_to_it(rows):
    model = arasent.train(rows.text[:40], rows.label[:40], "light", verbose=False)
    found = arasent.compare(rows.text, rows.label, "bundled", {"mine": model})
    assert found.rows.row.min() > 40 and "Left out 40 rows" in str(found)
    with pytest.raises(InputError, match="trained on every text"):
        arasent.compare(rows.text[:40], rows.label[:40], "light", model)


def test_a_test_file_is_scored_whole_and_never_learnt(rows):
    found = arasent.compare(rows.text, rows.label, "light", test=rows[:30])
    assert found.rows.row.tolist() == list(range(1, 31)) and f"on {len(rows) - 30} distinct" in str(found)
    marked = arasent.compare(rows.text, rows.label, "light", split=["test"] * 30 + ["train"] * (len(rows) - 30))
    assert marked.scores.equals(found.scores)


def test_the_bundled_model_answers_in_the_files_codes(rows):
    codes = rows.label.map({"negative": -1, "neutral": 0, "positive": 1})
    found = arasent.compare(rows.text, codes, "bundled")
    assert set(found.predictions.bundled) == {"-1", "0", "1"} and found.scores.accuracy["bundled"].low > 50


@pytest.mark.parametrize(
    ("options", "message"),
    [({"folds": 1}, "at least 2"), ({"kinds": "bert"}, "Unknown kind"), ({"kinds": ""}, "nothing to compare")],
)
def test_a_bad_comparison_names_its_cause(rows, options, message):
    with pytest.raises(InputError, match=message):
        arasent.compare(rows.text, rows.label, **options)


def test_the_commands_write_tables_in_which_text_stays_text(rows, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows.assign(label=rows.label.map(HOSTILE)).to_csv("errors.csv", index=False)
    assert main(["compare", "errors.csv", "-o", "."]) == 1 and "is the input file" in capsys.readouterr().err
    assert main(["compare", "errors.csv", "--kinds", "light,bernoulli_nb", "--folds", "2", "-o", "out"]) == 0
    assert len(list((tmp_path / "out").iterdir())) == 16
    assert not re.search(r"(?m)(^|,)=", "".join(path.read_text("utf-8") for path in tmp_path.glob("out/*.csv")))
    assert r"\$5 \& 10\%" in (tmp_path / "out/confusion.tex").read_text("utf-8")
    errors, scores = pd.read_csv("out/errors.csv"), pd.read_csv("out/scores.csv", index_col="model")
    assert errors.text.tolist() == rows.text[errors.row - 1].tolist()
    wrong = (errors["predicted by light"] != errors.label).sum()
    assert scores.accuracy["light"] == pytest.approx(100 - 100 * wrong / len(rows), abs=0.01)

    rows.to_csv("plain.csv", index=False)
    assert main(["evaluate", "plain.csv", "-o", "one"]) == 0
    counts = pd.read_csv("one/confusion.csv").filter(like="predicted").to_numpy()
    assert counts.sum() == len(rows) and counts.sum() - counts.trace() == len(pd.read_csv("one/errors.csv"))


def test_audit_writes_changed_labels_first(rows, tmp_path):
    changed = rows.index[rows.label == "positive"][:4]
    stars = rows.label.map({"negative": 1, "neutral": 3, "positive": 5}).mask(rows.index.isin(changed), 1)
    rows.assign(label=stars).to_csv(tmp_path / "in.csv", index=False)
    assert main(["audit", str(tmp_path / "in.csv"), "--label-map", "stars", "-o", str(tmp_path / "check.csv")]) == 0
    found = pd.read_csv(tmp_path / "check.csv")
    assert set(changed + 1) <= set(found.row[:8]) and found.label_doubt.is_monotonic_decreasing
    assert found.label_doubt.between(0, 1).all()


def test_copies_cannot_vouch_for_a_wrong_label(rows):
    copies = pd.DataFrame({"text": ["الخدمة ممتازة والمكان رائع جدا"] * 4, "label": "negative"})
    found = arasent.audit(pd.concat([rows, copies], ignore_index=True)).findings
    assert (found.label_doubt[-4:] > 0.8).all() and set(found.likelier_label[-4:]) == {"positive"}


def test_pages_isolate_and_escape_each_label(rows):
    table = rows.assign(label=rows.label.map(HOSTILE))
    model = arasent.train(table.text[:60], table.label[:60], verbose=False)
    for shown in (arasent.audit(table), arasent.evaluate(table.text, table.label, model)):
        page = shown._repr_html_()
        assert "<bdi>ممتاز</bdi>" in page and "<bdi>&lt;b&gt;$5 &amp; 10%</bdi>" in page and "mathjax_ignore" in page


@pytest.mark.parametrize(("text", "direction"), [("not good at all", "ltr"), ("@a الأكل not good at all", "rtl")])
def test_an_explanation_reads_in_the_texts_direction(text, direction):
    page = arasent.explain(text)._repr_html_()
    assert f'<p dir="{direction}"' in page and "isolate" not in page


def test_the_workspace_never_replaces_a_model_unasked(rows, light, tmp_path, monkeypatch):
    monkeypatch.setattr("arasent.workspace.checkout_dir", lambda: tmp_path)
    (tmp_path / "nbs").mkdir()
    rows.to_csv(tmp_path / "nbs/uploaded.csv", index=False)
    files = arasent.Workspace("uploaded.csv")
    comparison = arasent.compare(files.read().text, rows.label, "bundled")
    assert [files.save(light, comparison).name for _ in range(2)] == ["my-model", "my-model-2"]
