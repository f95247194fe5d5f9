"""Heads, frozen layers, LoRA and the graph, on a tiny encoder."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file

import arasent
from arasent import InputError
from arasent.evaluation.stability import labels_by_company
from arasent.models.encoder.custom_head import HeadedClassifier, arabert4twc
from arasent.models.encoder.fine_tuned import FineTunedClassifier
from arasent.models.graph.classifier import GRAPH_TRAINING, GraphClassifier
from arasent.models.graph.convolution import BatchGraphHead, cosine_graph
from arasent.models.graph.memory_bank import MemoryGraphHead
from arasent.models.kinds import make_model
from arasent.neural import checkpoints, learner

TEXTS, LABELS = ["الخدمة ممتازة", "الخدمة سيئة جدا"] * 8 + ["ممتازة"], ["positive", "negative"] * 8 + ["positive"]
QUICK = {"learning_rate": 3e-3, "batch_size": 8, "epochs": 12, "mixed_precision": False}


def changed(model, encoder):
    before, after = load_file(f"{encoder}/model.safetensors"), model.model_.base_model.state_dict()
    return {name for name in before if not torch.equal(before[name], after[name])}


@pytest.mark.parametrize("head", ["dense", "mlp", "bilstm", "attention", "batch", "memory"])
def test_each_head_learns_even_with_a_last_batch_of_one(head, tiny_encoder):
    model = GraphClassifier(tiny_encoder, head=head, **QUICK).fit(TEXTS, LABELS)
    assert model.predict(TEXTS[:16]).tolist() == LABELS[:16]
    assert model.predict_proba([]).shape == (0, 2) and np.isfinite(model.predict_proba([""])).all()


def test_the_graph_papers_settings_train_every_layer_and_no_embedding(tiny_encoder):
    model = GraphClassifier(tiny_encoder, head="batch", **GRAPH_TRAINING | {"epochs": 6, "learning_rate": 1e-2})
    names = changed(model.fit(TEXTS, LABELS, validation=(TEXTS, LABELS)), tiny_encoder)
    assert {name.split(".")[2] for name in names} == {"0", "1"} and all(name.startswith("encoder") for name in names)
    assert model.epoch_ == 1 + np.argmax([epoch["validation_f1"] for epoch in model.history_])


def test_frozen_layers_stay_frozen_and_their_cache_changes_nothing(tiny_encoder, empty_cache):
    plain, kept = (HeadedClassifier(tiny_encoder, trained_layers=1, cache=one, **QUICK) for one in (False, True))
    expected = plain.fit(TEXTS, LABELS).predict_proba(TEXTS)
    assert not list(empty_cache.glob("items/*"))
    assert np.allclose(kept.fit(TEXTS, LABELS).predict_proba(TEXTS), expected, atol=1e-3)
    assert {name[:15] for name in changed(kept, tiny_encoder)} == {"encoder.layer.1"}


@pytest.mark.parametrize("kind", [FineTunedClassifier, GraphClassifier])
def test_lora_changes_only_queries_and_values_and_saves_as_a_plain_network(kind, tiny_encoder, tmp_path):
    model = kind(tiny_encoder, lora_rank=2, **QUICK).fit(TEXTS, LABELS, validation=(TEXTS, LABELS))
    assert {name.split(".", 5)[5] for name in changed(model, tiny_encoder)} == {"query.weight", "value.weight"}
    arasent.save_model(model, tmp_path / "model")
    assert np.allclose(arasent.load_model(tmp_path / "model").predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_a_killed_run_with_lora_and_a_bank_resumes_to_the_same_model(tiny_encoder, empty_cache, monkeypatch):
    def fit():
        options = QUICK | {"epochs": 4, "lora_rank": 2, "monitor": "f1", "plateau_patience": 0, "patience": 4}
        return GraphClassifier(tiny_encoder, **options).fit(TEXTS, LABELS, validation=(TEXTS, LABELS))

    expected, step, steps = fit().predict_proba(TEXTS), learner.Learner.step, []

    def dying(*arguments):
        steps.append(None)
        if len(steps) == 8:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(learner.Learner, "step", dying)
    with pytest.raises(KeyboardInterrupt):
        fit()
    assert np.allclose(fit().predict_proba(TEXTS), expected, atol=1e-6) and len(steps) == 13


def test_only_the_strategies_that_read_the_tail_see_it(tiny_encoder):
    endings = ["الخدمة " * 30 + word for word in ("ممتازة", "سيئة")]
    for name, reads_tail in {"head": False, "head+tail": True, "windows": True}.items():
        model = arabert4twc(encoder=tiny_encoder, long_texts=name, max_length=10, **QUICK).fit(TEXTS, LABELS)
        assert np.allclose(*model.predict_proba(endings), atol=1e-6, rtol=0) != reads_tail


def test_the_convolutions_are_pytorch_geometrics(monkeypatch):
    # Its import calls this on classes that we do not use, and torch no longer has it.
    monkeypatch.setattr(torch.jit, "script", lambda unchanged: unchanged, raising=False)
    from torch_geometric.nn import GCNConv

    torch.manual_seed(0)
    head, vectors = BatchGraphHead(8, 3).eval(), torch.randn(64, 8)
    edges, layers = cosine_graph(vectors).nonzero().T, []
    for ours in (head.convolutions.first, head.convolutions.second):
        layers.append(GCNConv(ours.in_features, ours.out_features))
        layers[-1].load_state_dict({"lin.weight": ours.weight, "bias": ours.bias})
    expected = layers[1](head.convolutions.between(layers[0](vectors, edges)), edges)
    assert torch.allclose(head.related(vectors, None), expected, atol=1e-5)


def test_the_memory_head_equals_convolving_the_whole_directed_graph():
    torch.manual_seed(0)
    head, nodes = MemoryGraphHead(4, 3, size=30).eval(), torch.randn(36, 4)
    head.remember(nodes[:30], torch.arange(30))
    mixing, unit = torch.eye(36), torch.nn.functional.normalize(nodes)
    for node in range(36):
        ranked = sorted(((float(unit[node] @ unit[one]), one) for one in range(30) if one != node), reverse=True)[:5]
        mixing[node, [one for cosine, one in ranked if cosine > 0.7] or [one for _, one in ranked]] = 1
    mixing /= mixing.sum(dim=1, keepdim=True)
    assert torch.allclose(head.related(nodes[30:], None), head.convolutions(mixing @ nodes, mixing)[30:], atol=1e-5)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 70), st.integers(2, 20))
def test_a_graph_is_undirected_and_leaves_no_node_alone(size, width):
    adjacency = cosine_graph(torch.randn(size, width, generator=torch.Generator().manual_seed(size)))
    assert torch.equal(adjacency, adjacency.T) and not adjacency.diagonal().any()
    assert adjacency.sum() <= 10 * size and (size == 1 or adjacency.any(dim=1).all())


def test_the_graph_kind_gives_one_text_one_answer_and_the_papers_does_not(tiny_encoder, sample):
    texts, labels = sample.text[:120].tolist(), sample.label[:120].tolist()
    ours = make_model("graph", tiny_encoder).set_params(**QUICK | {"epochs": 2, "bank_size": 50}).fit(texts, labels)
    alone = np.vstack([ours.predict_proba([text]) for text in texts[:20]])
    assert np.allclose(ours.predict_proba(texts)[:20], alone, atol=1e-5)
    found = labels_by_company(ours, texts[:20], orders=2)
    assert (found == found[0]).all() and ours.head_weights_["bank"].any(axis=1).tolist() == [True] * 50
    papers = GraphClassifier(tiny_encoder, head="batch", **QUICK | {"epochs": 2}).fit(texts, labels)
    assert not np.allclose(papers.predict_proba(texts)[0], papers.predict_proba(texts[:1]), atol=1e-5)


@pytest.mark.parametrize(
    "bad", [{"head": "cnn"}, {"long_texts": "tail"}, {"trained_layers": 0}, {"lora_rank": 0}, {"monitor": "luck"}]
)
def test_a_bad_parameter_is_named(bad, tiny_encoder):
    with pytest.raises(InputError, match=next(iter(bad))):
        GraphClassifier(tiny_encoder, **bad).fit(TEXTS, LABELS)
