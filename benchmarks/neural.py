"""Training against `Trainer`, and embedding and labelling against `pipeline`: benchmarks/neural.py [ROWS [ENCODER]]

Every contender gets the whole encoder and the same distinct tweets, and its time includes loading the encoder.
The compact model is timed without that, as is its rival.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers
from harness import Record, run_alone, timed
from stock_kinds import best_trainer_flags, pipeline_vectors

from arasent.data.corpora import load_corpus
from arasent.evaluation.metrics import share
from arasent.evaluation.splits import Split, as_pair, make_split
from arasent.features.embeddings import Embedder
from arasent.models.encoder.compact import CompactClassifier
from arasent.models.encoder.fine_tuned import FineTunedClassifier
from arasent.models.stock import TrainerClassifier
from arasent.neural.devices import choose_device, compute_dtype
from arasent.neural.encoders import MINILM, save_encoder
from arasent.saving.folders import load_model, save_model

# Four times Trainer's default batch, at twice its default learning rate.
BATCH, LEARNING_RATE = 32, 1e-4


def our_training(split: Split, encoder: str, folder: str) -> Record:
    record: Record = {}
    with timed(record):
        model = FineTunedClassifier(encoder, None, LEARNING_RATE, BATCH, epochs=1).fit(*as_pair(split.train))
    save_encoder(model.model_, model.reader_.tokenizer, Path(folder, "whole"))
    save_model(CompactClassifier().shrink(model, split.train.text), Path(folder, "compact"))
    return record | {"accuracy": share(model.predict(split.test.text) == split.test.label)}


def trainer(split: Split, encoder: str, flags: dict[str, object]) -> Record:
    record: Record = {}
    with timed(record):
        model = TrainerClassifier(encoder, epochs=1, flags=flags).fit(*as_pair(split.train))
    return record | {"accuracy": share(model.predict(split.test.text) == split.test.label)}


def our_embedding(texts: list[str], encoder: str) -> Record:
    record: Record = {}
    with timed(record):
        record["vectors"] = Embedder(encoder, recipe=None, cache=False).transform(texts)
    return record


def pipeline(texts: list[str], encoder: str) -> Record:
    record: Record = {}
    with timed(record):
        record["vectors"] = pipeline_vectors(texts, encoder)
    return record


def labelling(folder: Path, texts: list[str]) -> Record:
    record: Record = {"MB": sum(path.stat().st_size for path in folder.iterdir()) / 1e6}
    compact = load_model(folder) if folder.name == "compact" else None
    classify = compact.predict if compact else transformers.pipeline("text-classification", folder, batch_size=BATCH)
    classify(["نص آخر"])
    with timed(record):
        record["labels"] = np.array([one if compact else one["label"] for one in classify(texts)])
    return record


def compare_labelling(folder: str, test: pd.DataFrame) -> None:
    ours, theirs = (run_alone(labelling, Path(folder, name), test.text.tolist()) for name in ("compact", "whole"))
    for name, run in {"pipeline": theirs, "compact": ours}.items():
        accuracy = 100 * (run["labels"] == test.label).mean()
        print(f"{name}: {run['seconds']:.1f} s, {run['MB']:.0f} MB, peak {run['peak GB']:.1f} GB, {accuracy:.2f}%")
    same = share(ours["labels"] == theirs["labels"])
    print(f"{len(test):,} tweets: ratio {theirs['seconds'] / ours['seconds']:.1f}, the same label for {same}%")


def main(rows: int, encoder: str, folder: str) -> None:
    whole, dtype = make_split(load_corpus("astc"), "clean"), compute_dtype(choose_device())
    split = whole.subsample(rows)
    split = split.tested_on(split.validation)
    print(f"{rows} tweets, {choose_device()}, {torch.get_num_threads()} thread(s), ours in {dtype}")
    best = best_trainer_flags(BATCH, LEARNING_RATE)
    runs = {
        "Trainer, best flags": run_alone(trainer, split, encoder, best),
        "Trainer, defaults": run_alone(trainer, split, encoder, {}),
        "ours": run_alone(our_training, split, encoder, folder),
    }
    table = pd.DataFrame.from_dict(runs, orient="index").astype({"accuracy": str})
    print(table.assign(ratio=table.seconds / table.seconds["ours"]).round(2).to_string())

    ours, theirs = (run_alone(one, split.train.text.tolist(), encoder) for one in (our_embedding, pipeline))
    cosines = torch.cosine_similarity(torch.tensor(ours["vectors"]), torch.tensor(theirs["vectors"]))
    print(
        f"Embedding: pipeline {theirs['seconds']:.1f} s, ours {ours['seconds']:.1f} s, "
        f"ratio {theirs['seconds'] / ours['seconds']:.2f}, median cosine {cosines.median():.5f}"
    )
    compare_labelling(folder, whole.validation)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2] if sys.argv[2:] else MINILM, scratch)
