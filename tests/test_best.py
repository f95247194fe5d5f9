"""Words as numbers, the warm start, `best`, the student and the compact encoder."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import arasent
from arasent import InputError
from arasent.evaluation.paired_tests import paired_tests
from arasent.evaluation.results import Result
from arasent.features.polarity import negated
from arasent.models import light
from arasent.models.bundled.student import RecurrentClassifier
from arasent.models.encoder import best
from arasent.models.encoder.compact import CompactClassifier
from arasent.models.encoder.fine_tuned import FineTunedClassifier
from arasent.models.encoder.warm_start import warm_encoder
from arasent.models.light import WordCharTfidf, light_model
from arasent.models.offsets import OffsetClassifier
from arasent.models.stock import FastTextClassifier, TrainerClassifier
from arasent.neural.encoders import MINILM, load_pretrained
from arasent.neural.inference import class_probabilities
from arasent.neural.text_reader import load_reader
from arasent.text.cleaning import clean
from arasent.text.unlabelled import open_rows
from arasent.text.words import read_words

TOKEN = r"\w+|[^\w\s]+"
TEXTS = st.lists(st.text() | st.text("ﻻأًـ😍🏽\u200d \n\xa0\x00\ud83d#@RT:لاΣ.w"), max_size=5)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS, st.sampled_from(["folded", "invariant", ()]))
def test_cleaning_each_distinct_word_is_cleaning_each_text(texts, recipe):
    words = read_words(texts, recipe)
    found = [[words.tokens[one] for one in ids] for ids in np.split(words.ids, words.offsets[1:])[:-1]]
    assert found == [re.findall(TOKEN, text.lower()) for text in clean(texts, recipe)]


def test_a_recipe_that_joins_words_is_refused():
    with pytest.raises(InputError, match="each word alone"):
        read_words(["مش حلو أبدا"], "stems")


def test_hashed_features_are_scikit_learns(sample):
    texts = [*sample.text, "و ا", "او", "وا"]
    spaced = [" ".join(re.findall(TOKEN, text.lower())) for text in clean(texts, "folded")]

    theirs = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\S+", ngram_range=(1, 2)).fit_transform(spaced)
    ours = (model := WordCharTfidf("folded")).fit_transform(texts)[:, len(model.terms_[0]) :]
    assert ours.shape == theirs.shape and np.allclose(
        (ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5
    )


def test_the_light_model_is_its_pipeline_on_texts_with_new_words(sample):
    model, texts = light_model().fit(sample.text[:100], sample.label[:100]), [*sample.text[100:], ""] * 4
    pipeline = make_pipeline(model.tfidf, model.classifier).fit(sample.text[:100], sample.label[:100])
    alone = np.vstack([pipeline.decision_function([text]) for text in texts[-321:]])
    assert np.allclose(model.decision_function(texts)[-321:], alone, atol=1e-5)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("classes", [2, 7])
def test_the_solver_for_large_problems_finds_liblinears_weights(sample, classes, class_weight, monkeypatch):
    labels = np.minimum(sample.text.str.len() % 10, classes - 1)
    model = light_model().set_params(classifier__tol=1e-4, classifier__class_weight=class_weight)
    theirs = model.fit(sample.text, labels).decision_function(sample.text)
    monkeypatch.setattr(light, "LARGE_PROBLEM", 0)
    monkeypatch.delattr(LinearSVC, "fit")
    assert np.allclose(model.fit(sample.text, labels).decision_function(sample.text), theirs, atol=1e-3)


def test_negation_ends_with_its_text_and_at_punctuation():
    words = read_words(["جميل لا", "جميل", "", "لا، جميل", "مش حلو أبدا خالص"])
    assert [words.tokens[one] for one in words.ids[negated(words)]] == ["حلو", "أبدا"]


def test_the_student_learns_from_probabilities_and_refuses_other_labels(sample):
    soft = pd.get_dummies(sample.label).to_numpy() * 0.7 + 0.1
    assert RecurrentClassifier(buckets=2**12, epochs=15).fit(sample.text, soft).score(sample.text, sample.label) > 0.75
    with pytest.raises(InputError, match="negative, neutral and positive"):
        RecurrentClassifier(buckets=2**12, epochs=15).fit(sample.text, sample.dialect)


def test_fasttext_learns_and_takes_no_text_for_a_label(sample):
    pytest.importorskip("fasttext")
    model = FastTextClassifier().fit("__label__x \x019 " + sample.text, sample.label)
    assert model.score(sample.text, sample.label) > 0.6
    assert (model.classes_[model.predict_proba(sample.text).argmax(axis=1)] == model.predict(sample.text)).all()


def test_the_stock_trainer_trains_the_encoder_and_its_answers_can_be_tuned(sample, tiny_encoder):
    rows = sample[::4]
    tuned = OffsetClassifier(TrainerClassifier(tiny_encoder, epochs=1))
    tuned.fit(rows.text, rows.label, validation=(rows.text, rows.label))
    before = load_pretrained("AutoModel", tiny_encoder).get_input_embeddings().weight
    assert not tuned.model_.model_.get_input_embeddings().weight.equal(before)
    assert tuned.score(rows.text, rows.label) >= tuned.model_.score(rows.text, rows.label)


def test_a_paired_test_can_leave_a_class_out():
    truth = np.repeat(["negative", "neutral", "positive"], 30)
    never_neutral = Result(truth, np.where(truth == "neutral", "positive", truth))
    tests = paired_tests({"right": Result(truth, truth), "wrong": never_neutral}, "f1", ["negative", "positive"])
    assert tests.lead.iloc[0].value == pytest.approx(100 - (100 + 200 / 3) / 2)


def test_best_takes_none_of_a_users_texts_from_the_open_corpora(sample, tiny_encoder, monkeypatch):
    taught = []
    monkeypatch.setattr(best, "warm_encoder", lambda encoder, rows, device: taught.append(rows) or encoder)
    arasent.train(
        "RT @a: " + sample.text, sample.label, "best", tiny_encoder, verbose=False, corpora=["written"], epochs=1
    )
    assert len(taught) == 2 and all(len(rows) > 500 and not rows.text.isin(sample.text).any() for rows in taught)


def test_umsab_test_tweets_leave_arsarcasm(real):
    real("arsarcasm-v2"), real("umsab-arabic")
    alone, together = open_rows(["arsarcasm-v2"]), open_rows(["arsarcasm-v2", "umsab-arabic"])
    assert len(alone) - (together.source == "arsarcasm-v2").sum() > 100


def test_a_warm_head_is_kept_for_the_labels_that_it_knows(sample, tiny_encoder):
    folder, polar = warm_encoder(tiny_encoder, open_rows(["sample"])), sample[sample.label != "neutral"]
    network = load_pretrained("AutoModelForSequenceClassification", folder)
    before = class_probabilities(network, load_reader(folder), polar.text, mixed_precision=False)[:, [0, 2]]
    model = FineTunedClassifier(folder, learning_rate=1e-12, epochs=1, min_emoji_count=None, mixed_precision=False)
    after = model.fit(polar.text, polar.label).predict_proba(polar.text)
    assert np.allclose(after, before / before.sum(axis=1, keepdims=True), atol=1e-4)


def test_best_answers_in_the_users_own_labels(sample, tiny_encoder):
    labels = sample.label.map({"positive": "POS", "negative": "سلبي", "neutral": "Neutral"})
    model = best.BestClassifier(tiny_encoder, ["written"], epochs=1, runs=2).fit(sample.text, labels)
    assert model.score(sample.text, labels) > 0.8


@pytest.mark.parametrize("encoder", ["tiny_encoder", MINILM])
def test_a_compact_model_agrees_with_its_source_in_any_company(encoder, sample, request):
    name = request.getfixturevalue(encoder) if encoder == "tiny_encoder" else encoder
    model = FineTunedClassifier(name, learning_rate=1e-3, batch_size=16, layers=2, mixed_precision=False)
    small = CompactClassifier().shrink(model.fit(sample.text[:200], sample.label[:200]), sample.text[:200])
    texts = [*sample.text[200:], "", "unheard-of 日本語", "رائع جدا " * 400]
    ours, theirs = small.predict_proba(texts), model.predict_proba(texts)
    assert np.abs(ours - theirs).mean() < 0.1 * theirs.std()
    assert np.allclose(ours[:9], np.vstack([small.predict_proba([text]) for text in texts[:9]]), atol=2e-3)
    assert encoder == "tiny_encoder" or len(small.arrays_["tokens"]) < 50_000


def test_the_stock_trainer_learns_from_the_text_that_it_will_be_asked_about(tiny_encoder, tmp_path, monkeypatch):
    folder, learnt = shutil.copytree(tiny_encoder, tmp_path / "bert-base-arabertv02"), []
    monkeypatch.setattr("transformers.Trainer.train", lambda trainer: learnt.extend(trainer.train_dataset))
    texts = ["مُمتازة http://t.co/x", "سيـــئة @ali"]
    model = TrainerClassifier(folder).fit(texts, ["positive", "negative"])
    assert [row["input_ids"] for row in learnt] == model.reader_.windows(texts).ids
