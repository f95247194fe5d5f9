"""Every kind of network on a CUDA GPU, with tiny random encoders. Without a GPU these tests are skipped."""

import numpy as np
import pytest
import torch

import arasent
from arasent.features import word_inputs
from arasent.features.embeddings import Embedder
from arasent.models.encoder.fine_tuned import FineTunedClassifier
from arasent.models.graph.classifier import GraphClassifier
from arasent.models.kinds import ENCODER_KINDS, make_model
from arasent.neural import checkpoints, learner

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

TEXTS = ["الخدمة ممتازة", "الخدمة سيئة جدا جدا", "ممتازة", "سيئة"] * 6
LABELS = ["positive", "negative"] * 12
QUICK = {"learning_rate": 3e-3, "batch_size": 8, "epochs": 12, "patience": None}


@pytest.fixture(params=[(8, 0), (7, 5), (6, 0)], ids=["bfloat16", "float16", "float32"])
def any_precision(request, monkeypatch):
    "The arithmetic that each generation of GPU gets. Colab's free T4 is of the second."
    word_inputs._recent_states.cache_clear()
    if request.param > torch.cuda.get_device_capability():
        pytest.skip("needs a newer GPU")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device=None: request.param)


@pytest.mark.parametrize("changes", [{}, {"trained_layers": 1, "cache": True}, {"lora_rank": 4, "learning_rate": 1e-2}])
def test_fine_tuning_learns_and_returns_a_model_on_the_cpu(tiny_encoder, any_precision, changes):
    model = FineTunedClassifier(tiny_encoder, **QUICK | changes).fit(TEXTS, LABELS, validation=(TEXTS, LABELS))
    assert model.score(TEXTS, LABELS) == 1 and model.model_.device.type == "cpu"


@pytest.mark.parametrize("head", ["dense", "mlp", "bilstm", "attention", "batch", "memory"])
def test_each_head_learns_and_agrees_with_the_cpu(tiny_encoder, any_precision, head):
    model = GraphClassifier(tiny_encoder, head=head, **QUICK).fit(TEXTS, LABELS)
    assert model.score(TEXTS, LABELS) == 1
    on_gpu = model.predict_proba(TEXTS)
    on_cpu = model.set_params(device="cpu", mixed_precision=False).predict_proba(TEXTS)
    assert np.allclose(on_gpu, on_cpu, atol=0.03)


def test_embeddings_agree_with_the_cpu(tiny_encoder, any_precision, sample):
    exact = Embedder(tiny_encoder, cache=False, device="cpu", mixed_precision=False).transform(sample.text)
    found = Embedder(tiny_encoder, cache=False, device="cuda").transform(sample.text)
    assert np.linalg.norm(found - exact) < 0.02 * np.linalg.norm(exact)


def test_a_killed_run_resumes_to_the_same_model(tiny_encoder, any_precision, monkeypatch, empty_cache):
    model = FineTunedClassifier(tiny_encoder, **QUICK | {"epochs": 3})
    expected = model.fit(TEXTS, LABELS).predict_proba(TEXTS)
    step, steps = learner.Learner.step, []

    def killed_once(*arguments):
        steps.append(1)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(learner.Learner, "step", killed_once)
    with pytest.raises(KeyboardInterrupt):
        model.fit(TEXTS, LABELS)
    assert np.allclose(model.fit(TEXTS, LABELS).predict_proba(TEXTS), expected, atol=1e-3)
    assert len(steps) == 9 + 1


@pytest.mark.parametrize("kind", ENCODER_KINDS)
def test_each_kind_trains_on_the_gpu_and_is_saved_for_a_cpu(
    kind, tiny_encoder, tiny_chat_model, any_precision, sample, tmp_path, monkeypatch, empty_cache
):
    model = make_model(kind, tiny_chat_model if kind == "language_model" else tiny_encoder)
    if kind == "best":
        model.set_params(corpora=["sample"])
    allocations = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    on_gpu = model.fit(sample.text[::4], sample.label[::4]).predict_proba(sample.text[:40])
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > allocations
    arasent.save_model(model, tmp_path / "model")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    word_inputs._recent_states.cache_clear()
    on_cpu = arasent.load_model(tmp_path / "model").predict_proba(sample.text[:40])
    assert np.abs(on_gpu - on_cpu).mean() < 0.02
