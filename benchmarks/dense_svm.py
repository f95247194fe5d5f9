"""`KernelSVC` against scikit-learn's `SVC` on an encoder's vectors: python benchmarks/dense_svm.py [ROWS ...]

The vectors are MiniLM's, of distinct tweets, scaled as the `embeddings` kind scales them. Making them is not timed.
"""

import sys

import numpy as np
from harness import Record, run_alone, timed
from sklearn.base import BaseEstimator
from sklearn.svm import SVC

from arasent.data.corpora import load_corpus
from arasent.evaluation.splits import as_pair, make_split
from arasent.features.embeddings import Embedder
from arasent.models.encoder.hybrid import BlockScaler
from arasent.models.solvers.kernel_svm import KernelSVC


def fit_and_label(model: BaseEstimator, train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> Record:
    record: Record = {}
    with timed(record):
        record["labels"] = model.fit(train, labels).predict(test)
    return record


def main(sizes: list[int]) -> None:
    split, embedder = make_split(load_corpus("astc"), "clean").pooled(), Embedder(recipe="tweet-no-emojis")
    for size in sizes:
        (texts, labels), (new_texts, truth) = as_pair(split.train[:size]), as_pair(split.test[: size // 5])
        scaler = BlockScaler().fit(vectors := embedder.transform(texts))
        data = scaler.transform(vectors), labels, scaler.transform(embedder.transform(new_texts))
        ours, theirs = (run_alone(fit_and_label, model, *data) for model in (KernelSVC(), SVC(cache_size=4000)))
        for name, run in {"SVC": theirs, "KernelSVC": ours}.items():
            accuracy = np.mean(run["labels"] == truth)
            print(f"{name}: {run['seconds']:.1f} s, peak {run['peak GB']:.1f} GB, accuracy {accuracy:.2%}")
        same = np.mean(ours["labels"] == theirs["labels"])
        print(f"{len(texts):,} rows: ratio {theirs['seconds'] / ours['seconds']:.1f}, the same label for {same:.2%}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1_000, 25_000])
