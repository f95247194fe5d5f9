"""Encoders, the training loop and other people's classifiers, on a tiny random BERT."""

import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

import arasent
from arasent import InputError, MissingResourceError
from arasent.features.embeddings import Embedder
from arasent.models.encoder.fine_tuned import FineTunedClassifier
from arasent.neural import checkpoints, learner, segmentation
from arasent.neural.arabert import own_preprocessing
from arasent.neural.text_reader import load_reader

TEXTS = ["الخدمة ممتازة", "الخدمة سيئة جدا جدا", "ممتازة", "سيئة"] * 6
LABELS = ["positive", "negative"] * 12
EXACT = {"mixed_precision": False, "device": "cpu"}


@pytest.fixture
def tuned(tiny_encoder):
    return FineTunedClassifier(tiny_encoder, learning_rate=3e-3, batch_size=4, **EXACT)


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_embeddings_are_those_of_transformers(tiny_encoder, sample, pooling):
    texts = [*sample.text[sample.text.str.len() < 45][:20], ""] * 2
    states = transformers.pipeline("feature-extraction", tiny_encoder, device="cpu")(texts)
    expected = [rows[0][0] if pooling == "cls" else np.mean(rows[0], axis=0) for rows in states]
    for cache in (False, True, True):
        assert np.allclose(Embedder(tiny_encoder, pooling, None, cache, **EXACT).transform(texts), expected, atol=1e-4)


def test_the_end_of_a_long_text_is_read(tiny_encoder):
    first, second = Embedder(tiny_encoder).transform(["الخدمة " * 300 + end for end in ("ممتازة", "سيئة")])
    assert not np.allclose(first, second)
    assert (load_reader(tiny_encoder).windows(["الخدمة " * 300]).lengths - 2).sum() == 300


def test_fine_tuning_learns_and_is_seeded(tuned):
    first, again, other = (tuned.set_params(seed=seed).fit(TEXTS, LABELS).predict_proba(TEXTS) for seed in (0, 0, 1))
    assert tuned.score(TEXTS, LABELS) == 1 and (first == again).all() and not np.allclose(first, other)


def test_early_stopping_keeps_the_best_epoch(tuned):
    tuned.set_params(epochs=9).fit(TEXTS, LABELS, validation=(TEXTS, LABELS[::-1]))
    assert len(tuned.history_) == tuned.epoch_ + 2 < 9
    kept = tuned.predict_proba(TEXTS)
    assert np.allclose(kept, tuned.set_params(epochs=tuned.epoch_).fit(TEXTS, LABELS).predict_proba(TEXTS), atol=1e-6)


def test_a_killed_run_resumes_to_the_same_weights(tuned, empty_cache, monkeypatch):
    expected, steps, step = tuned.fit(TEXTS, LABELS).predict_proba(TEXTS), [], learner.Learner.step

    def dying(self, examples, rows, rate):
        steps.append(rows.tolist())
        if len(steps) == 9:
            raise KeyboardInterrupt
        return step(self, examples, rows, rate)

    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(learner.Learner, "step", dying)
    with pytest.raises(KeyboardInterrupt):
        tuned.fit(TEXTS, LABELS)
    assert (tuned.fit(TEXTS, LABELS).predict_proba(TEXTS) == expected).all()
    assert len(steps) == 19 and steps[8] == steps[9]  # only the batch that died is repeated
    assert not list(empty_cache.glob("checkpoints/*.pt"))


def test_missing_emojis_get_tokens_that_can_be_learnt(tuned):
    texts = ["الخدمة 😍", "الخدمة 😡"] * 12
    assert tuned.set_params(epochs=6, layers=1).fit(texts, LABELS).score(texts, LABELS) == 1
    assert sorted(tuned.added_emojis_) == ["😍", "😡"] and len(tuned.model_.bert.encoder.layer) == 1
    assert tuned.set_params(min_emoji_count=None).fit(texts, LABELS).score(texts, LABELS) == 0.5


def test_sixteen_bit_arithmetic_trains_and_stays_close(tuned, tiny_encoder, monkeypatch):
    exact = Embedder(tiny_encoder, **EXACT).transform(TEXTS)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    assert 0 < np.abs(Embedder(tiny_encoder, device="cpu").transform(TEXTS) - exact).max() < 0.15
    assert tuned.set_params(mixed_precision=True).fit(TEXTS, LABELS).score(TEXTS, LABELS) == 1


def test_arabertv2_gets_farasa_with_its_emojis_and_never_goes_without(tiny_encoder, tmp_path, empty_cache, monkeypatch):
    folder = shutil.copytree(tiny_encoder, tmp_path / "bert-base-arabertv2")
    assert own_preprocessing("aubmindlab/bert-base-arabertv2") == "arabert2+farasa"
    monkeypatch.setitem(sys.modules, "farasa.segmenter", None)
    with pytest.raises(MissingResourceError, match=r"\[farasa\]"):
        Embedder(folder).transform(["الخدمة"])
    assert load_reader(folder, segment=False).prepare(["الخدمة😍"]) == ["الخدمة 😍"]

    farasa = SimpleNamespace(segment=lambda words: words.replace("الخدمة", "ال+خدم+ة"))
    monkeypatch.setitem(sys.modules, "farasa.segmenter", SimpleNamespace(FarasaSegmenter=lambda cache: farasa))
    monkeypatch.setattr(segmentation.shutil, "which", lambda name: name)
    reader = load_reader(folder)
    assert reader.prepare(["الخدمة😍"]) == ["ال+ خدم +ة 😍"]
    tokens = reader.tokenizer.convert_ids_to_tokens(reader.windows(["الخدمة"]).ids[0])
    assert (tokens[1], tokens[-2]) == ("ال+", "+ة")


def test_a_missing_encoder_or_gpu_is_one_line(tmp_path, tiny_encoder):
    for options in ({"encoder": tmp_path}, {"encoder": tiny_encoder, "device": "cuda:99"}):
        with pytest.raises(MissingResourceError) as caught:
            Embedder(**options).transform(["نص"])
        assert "\n" not in str(caught.value)


@pytest.mark.parametrize(("family", "side"), [("bert", "right"), ("gpt2", "right"), ("xlnet", "left")])
def test_other_peoples_classifiers_answer_as_in_transformers(tiny_encoder, tmp_path, family, side):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder, padding_side=side)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.5}
    sizes |= {"d_head": 8, "d_model": 16, "n_head": 2} if family == "xlnet" else {}
    labels = {0: "POSITIVE", 1: "neg", 2: "Neutral"}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), pad_token_id=0, id2label=labels, **sizes
    )
    network = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    expected = [network(torch.tensor([tokenizer.encode(text)])).logits.softmax(-1)[0].tolist() for text in TEXTS[:4]]
    found = arasent.predict(TEXTS[:4], tmp_path, probabilities=True)
    assert list(found)[2:] == ["probability_positive", "probability_negative", "probability_neutral"]
    assert np.allclose(found.iloc[:, 2:], expected, atol=0.08 if torch.cpu._is_avx512_bf16_supported() else 1e-3)


def test_a_bare_encoder_is_not_a_classifier(tiny_encoder):
    with pytest.raises(InputError, match="no trained classification head"):
        arasent.load_model(tiny_encoder)


def test_an_overflow_is_an_error_and_not_the_first_class(tuned):
    tuned.fit(TEXTS, LABELS).model_.classifier.bias.data[:] = torch.inf
    with pytest.raises(arasent.ArasentError, match="mixed_precision=False"):
        tuned.predict(TEXTS)
