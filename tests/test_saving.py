"""Saved models: every kind, the version-1 fixture, and folders that are damaged or not ours."""

import hashlib
import shutil

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

import arasent
from arasent import InputError
from arasent.models.kinds import ENCODER_KINDS, KINDS
from arasent.saving import folders
from arasent.saving.parts import PARTS
from arasent.text import cleaning

TEXTS = ["الخدمة ممتازة 😍", "مش حلو أبدا 😡", "hello", "الاجتماع يوم الأحد"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_trains_and_predicts_the_same_from_a_moved_folder(kind, sample, request, tmp_path, monkeypatch):
    tiny = request.getfixturevalue("tiny_chat_model" if kind == "language_model" else "tiny_encoder")
    encoder = shutil.copytree(tiny, tmp_path / "encoder") if kind in ENCODER_KINDS else None
    offline = {"corpora": ["written"]} if kind == "best" else {}
    model = arasent.train(sample.text[::10], sample.label[::10], kind, encoder, verbose=False, **offline)
    expected = model.predict_proba(TEXTS)
    assert model.model_.predict_proba(TEXTS).sum(axis=1) == pytest.approx(1, abs=1e-3)  # the bare kind has them too
    arasent.save_model(model, tmp_path / "model")
    shutil.rmtree(tmp_path / "encoder", ignore_errors=True)
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    for name in ("stems", "stems+emojis", "folded", "tweet", "ensembles", "sanitised"):
        monkeypatch.delitem(cleaning.RECIPES, name)
    loaded = arasent.load_model(moved)
    assert np.allclose(loaded.predict_proba(TEXTS), expected, atol=0.02 if encoder else 1e-12)
    assert (loaded.held_out_, loaded.classes_.tolist()) == (model.held_out_, model.classes_.tolist())
    assert {path.suffix for path in moved.rglob("*.*")} == {".json", ".safetensors"}
    assert str(tmp_path) not in (moved / "model.json").read_text(encoding="utf-8")
    arasent.save_model(loaded, moved)
    assert np.allclose(arasent.load_model(moved).predict_proba(TEXTS), loaded.predict_proba(TEXTS))


@pytest.fixture
def saved(fixtures, tmp_path):
    return shutil.copytree(fixtures / "model-v1", tmp_path / "model")


def edit(path, old, new):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


@pytest.mark.parametrize("name", ["arasent.json", "model.json", "arrays.safetensors"])
@pytest.mark.parametrize("lost", [True, False])
def test_a_damaged_folder_names_the_file(saved, name, lost):
    (saved / name).unlink() if lost else (saved / name).write_bytes((saved / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"damaged.*{name}"):
        arasent.load_model(saved)


def test_a_newer_folder_asks_for_an_upgrade(saved):
    edit(saved / "arasent.json", '"format_version": 1', '"format_version": 2')
    with pytest.raises(InputError, match=r"version 2.*upgrade"):
        arasent.load_model(saved)


def test_a_folder_cannot_name_a_class_of_its_own(saved):
    before = hashlib.sha256((saved / "model.json").read_bytes()).hexdigest()
    edit(saved / "model.json", '"part": "cleaner"', '"part": "collections.Counter"')
    edit(saved / "arasent.json", before, hashlib.sha256((saved / "model.json").read_bytes()).hexdigest())
    with pytest.raises(InputError, match="unreadable part"):
        arasent.load_model(saved)


def test_saving_replaces_a_model_and_nothing_else(saved, light):
    arasent.save_model(light, saved)
    (saved / "notes.txt").write_text("mine")
    for target in (saved, saved.parent, saved / "notes.txt"):
        with pytest.raises(InputError, match="something other than a saved model"):
            arasent.save_model(light, target)
    assert (saved / "notes.txt").read_text() == "mine" and arasent.load_model(saved).rows_ == light.rows_


def test_a_failed_save_leaves_the_earlier_model(saved):
    with pytest.raises(InputError, match="DummyClassifier cannot be saved"):
        arasent.save_model(DummyClassifier().fit(TEXTS, [0, 1, 0, 1]), saved)
    assert len(arasent.load_model(saved).classes_) == 3 and list(saved.parent.iterdir()) == [saved]


def test_an_attribute_added_to_a_part_is_none_in_older_files_and_kept_in_new_ones(saved, monkeypatch):
    part = PARTS["validated"]
    monkeypatch.setitem(PARTS, "validated", part._replace(added=f"{part.added} note_"))
    model = arasent.load_model(saved)
    assert model.note_ is None
    model.note_ = np.arange(3)
    arasent.save_model(model, saved)
    assert arasent.load_model(saved).note_.tolist() == [0, 1, 2]


def test_a_loaded_model_refits_as_its_own_kind_and_caches_no_vectors(fixtures):
    model = arasent.load_model(fixtures / "model-v1-fusion")
    assert list(clone(model).estimator.named_steps) == ["features", "pca", "classifier"]
    assert model.model_["features"]["encoder"][0].cache is False


def test_the_path_of_a_file_of_word_vectors_is_not_saved(sample, tmp_path):
    from arasent.models.voting import VotingEnsemble, make_features

    (tmp_path / "words.vec").write_text("2 2\nالخدمه 1 0\nالمطعم 0 1\n", "utf-8")
    model = VotingEnsemble(make_features("word vectors", tmp_path / "words.vec"), ["SGD+LR+KNN"])
    expected = model.fit(sample.text[::5], sample.label[::5]).predict_proba(TEXTS)
    arasent.save_model(model, tmp_path / "model")
    (tmp_path / "words.vec").unlink()
    assert "words.vec" not in (tmp_path / "model/model.json").read_text("utf-8")
    assert np.array_equal(arasent.load_model(tmp_path / "model").predict_proba(TEXTS), expected)


def test_a_damaged_bundled_model_is_refused(tmp_path, monkeypatch):
    copy = shutil.copytree(folders.asset("bundled"), tmp_path / "bundled")
    with (copy / "arrays.safetensors").open("r+b") as file:
        file.seek(-8, 2)
        file.write(b"damaged!")
    monkeypatch.setattr(folders, "asset", lambda name: copy)
    with pytest.raises(arasent.InputError, match="has changed"):
        folders.load_bundled()
