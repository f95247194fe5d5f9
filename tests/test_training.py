"""Training builds on the bundled model, copes with small and skewed files, and says how it did."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, recall_score
from sklearn.utils.class_weight import compute_sample_weight

import arasent
from arasent.cli import main
from arasent.core.folders import asset
from arasent.evaluation.folds import learnable_rows, make_folds
from arasent.models.adapted import AdaptedClassifier
from arasent.models.kinds import make_model
from arasent.training import _set_epochs


@pytest.mark.parametrize(
    ("names", "kind"),
    [(["سلبي", "NEU", "pos"], "adapted"), (["a", "b", "c"], "light"), ([-1, 0, 1], "light")],
)
def test_the_labels_choose_the_kind(sample, names, kind):
    rows = sample[::4]
    labels = rows.label.map(dict(zip(["negative", "neutral", "positive"], names, strict=True)))
    model = arasent.train(rows.text, labels, verbose=False)
    assert f"the {kind} model" in model.report_ and (", bundled " in model.report_) == (kind == "adapted")
    assert ("--label-map" in model.report_) == (names[0] == -1)
    assert model.predict(["تجربة سيئة 😡", "ممتاز ورائع 😍"]).tolist() == [names[0], names[2]]


def test_a_hundred_labels_beat_both_the_bundled_and_the_light_model(real):
    real("twifil")
    rows = arasent.load_corpus("twifil").drop_duplicates("text").sample(2100, random_state=1)
    train, test = rows[:100], rows[100:]
    models = [arasent.train(train.text, train.label, kind, verbose=False) for kind in (None, "light")]
    ours, light, bundled = (arasent.evaluate(test.text, test.label, one).scores.macro_f1 for one in (*models, None))
    assert ours.low > light.high and ours.value > bundled.value


def test_the_saved_model_keeps_its_own_copy_of_the_base(sample, fixtures, tmp_path):
    base = shutil.copytree(fixtures / "model-v1-hashed", tmp_path / "base")
    model = arasent.train(sample.text[::5], sample.label[::5], base=base, verbose=False)
    arasent.save_model(model, tmp_path / "model")
    shutil.rmtree(base)
    assert np.array_equal(
        arasent.load_model(tmp_path / "model").predict_proba(sample.text), model.predict_proba(sample.text)
    )
    assert str(tmp_path) not in (tmp_path / "model/model.json").read_text("utf-8")


def test_a_heavy_penalty_leaves_the_bundled_models_preferences(sample):
    model = AdaptedClassifier(alpha=1e9).fit(sample.text[::5], sample.label[::5])
    bundled = arasent.predict(sample.text, probabilities=True).filter(like="probability_").to_numpy()
    ours = np.log(model.predict_proba(sample.text))
    assert np.corrcoef(ours[:, 2] - ours[:, 0], bundled[:, 2] - bundled[:, 0])[0, 1] == pytest.approx(1)


def test_a_fit_to_some_rows_learns_nothing_from_the_others(sample):
    rows = np.arange(0, len(sample), 2)
    alone = AdaptedClassifier().fit(sample.text[rows], sample.label[rows])
    fit_rows = AdaptedClassifier().row_fitter(sample.text, sample.label)
    shared, _ = fit_rows(rows), fit_rows(rows + 1)
    assert np.allclose(shared.predict_proba(sample.text), alone.predict_proba(sample.text), atol=1e-3)


def test_the_correction_is_scikit_learns_ridge_regression(sample):
    model = AdaptedClassifier(trust=0.4).fit(sample.text, sample.label)
    features, members = model.tfidf_.transform(sample.text), sample.label.to_numpy()[:, None] == model.classes_
    unexplained = members - 0.4 * model.base_.predict_proba(sample.text)
    ridge = Ridge(model.alpha, tol=1e-8).fit(features, unexplained, compute_sample_weight("balanced", sample.label))
    assert np.allclose(features @ np.vstack(model.weights_) + model.intercept_, ridge.predict(features), atol=0.02)


def test_the_report_agrees_with_scikit_learn(sample):
    rows = sample[sample.label != "neutral"].reset_index(drop=True)
    model = arasent.train(rows.text, rows.label, "light", verbose=False)
    held = rows.loc[model.held_out_labels_.index]
    bundled = arasent.predict(held.text, classes="positive,negative").predicted_label
    yours, theirs = (100 * f1_score(held.label, one, average="macro") for one in (model.held_out_labels_, bundled))
    assert f"yours {yours:.1f}, bundled {theirs:.1f}, a difference of {yours - theirs:.1f}" in model.report_
    recall = 100 * recall_score(held.label, model.held_out_labels_, pos_label="negative")
    assert f"{recall:.1f} (" in next(line for line in model.report_.splitlines() if line.startswith("negative"))


def test_a_small_class_is_weighed_unless_light_is_asked_for(real):
    real("twifil")
    rows = arasent.load_corpus("twifil").sample(300, random_state=0)
    labels = np.where(rows.label == "negative", "complaint", "other")
    default, light = (arasent.train(rows.text, labels, kind, verbose=False) for kind in (None, "light"))
    assert "same total weight" in default.report_ and "same total weight" not in light.report_
    assert (default.held_out_labels_ == "complaint").sum() > (light.held_out_labels_ == "complaint").sum()


@pytest.mark.parametrize("kind", [None, "svc", "knn"])
@pytest.mark.parametrize("split", [None, ["train", "validation", "test"] * 40])
def test_rare_classes_are_learnt_and_named(sample, kind, split):
    labels = ["once", "twice", "common", "twice", *["common", "usual"] * 58]
    model = arasent.train(sample.text[:120], labels, kind, split=split, verbose=False)
    assert model.classes_.tolist() == ["common", "once", "twice", "usual"]
    assert "once (1), twice (2)" in model.report_ and model.predict_proba(["نص"]).shape == (1, 4)


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_groups_apart_and_leave_every_class_to_learn(seed):
    generator = np.random.default_rng(seed)
    rows = pd.DataFrame({"label": generator.geometric(0.4, 80), "group": generator.integers(50, size=80)})
    folds = make_folds(rows, 5, seed)
    assert pd.concat([fold.test for fold in folds]).group.is_unique
    for fold in folds:
        assert set(fold.train.label) == set(rows.label) and not set(fold.train.group) & set(fold.test.group)


def test_a_large_file_is_scored_on_one_fifth(sample, monkeypatch):
    monkeypatch.setattr("arasent.evaluation.validated.SMALL_FILE", 100)
    model = arasent.train(sample.text, sample.label, verbose=False)
    assert model.held_out_.texts == pytest.approx(learnable_rows(sample).group.nunique() / 5, abs=1)


@pytest.mark.parametrize("kind", ["transformer", "best", "compact", "stack"])
def test_epochs_reach_every_network(kind, tiny_encoder):
    model = make_model(kind, tiny_encoder)
    _set_epochs(model, kind, 17)
    networks = getattr(model, "members", [getattr(model, "estimator", model)])
    assert {network.epochs for network in networks} == {17}


def test_a_saved_encoder_opens_in_transformers(fixtures):
    from transformers import pipeline

    (found,) = pipeline("text-classification", model=str(fixtures / "model-v1-transformer/encoder-1"))("hello")
    assert found["label"] in arasent.load_model(fixtures / "model-v1-transformer").classes_


def test_the_command_shows_its_stages_and_takes_a_seed(tmp_path, capsys):
    reports = []
    for seed in ("1", "1", "2"):
        assert (
            main(["train", str(asset("sample.tsv")), "--kind", "light", "--seed", seed, "-o", str(tmp_path / "m")]) == 0
        )
        reports.append(capsys.readouterr())
    assert reports[0].out == reports[1].out != reports[2].out and "Trial fit 1 of 5" in reports[0].err
