"""Models saved in format 1 answer as they did on the day they were saved. Never regenerate a fixture: add one."""

import json
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import arasent
from arasent.saving.parts import PARTS

FROZEN = sorted(path.parent for path in (Path(__file__).parent / "fixtures").glob("model-v1*/arasent.json"))
# These compute in 16 or 8 bits, which processors round differently.
TOLERANCES = {
    "model-v1-best": 0.01,
    "model-v1-compact": 0.01,
    "model-v1-fusion": 0.01,
    "model-v1-stack": 0.005,
    "model-v1-arabert-compact": 0.003,
}


def cut_clitics(lines):
    "The stand-in for Farasa that the segmented fixtures were made with: it cuts off the article and ta marbuta."
    return re.sub(r"(?m)(?<=..)ة$", "+ة", re.sub(r"(?m)^ال(?=..)", "ال+", lines))


@pytest.fixture
def stand_in_farasa(monkeypatch, empty_cache):
    segmenter = SimpleNamespace(segment=cut_clitics)
    monkeypatch.setitem(sys.modules, "farasa.segmenter", SimpleNamespace(FarasaSegmenter=lambda cache: segmenter))
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: name if name == "java" else which(name))


@pytest.mark.parametrize("folder", FROZEN, ids=lambda folder: folder.name)
def test_a_frozen_model_predicts_what_it_did_and_can_be_saved_again(folder, stand_in_farasa, tmp_path):
    expected = json.loads(Path(f"{folder}-predictions.json").read_text(encoding="utf-8"))
    model = arasent.load_model(folder)
    arasent.save_model(model, tmp_path / "again")
    for loaded in (model, arasent.load_model(tmp_path / "again")):
        found = loaded.predict_proba(list(expected))
        np.testing.assert_allclose(found, list(expected.values()), rtol=0, atol=TOLERANCES.get(folder.name, 1e-5))


def test_every_part_is_fitted_in_some_frozen_model():
    fitted, stateless = set(), {name for name, part in PARTS.items() if not part.attributes}

    def note(value):
        if "part" in value and (value["fitted"] or value["part"] in stateless):
            fitted.add(value["part"])
        return value

    for folder in FROZEN:
        json.loads((folder / "model.json").read_bytes(), object_hook=note)
    assert not PARTS.keys() - fitted, "Save a small model with these parts, and its predictions, in tests/fixtures."
