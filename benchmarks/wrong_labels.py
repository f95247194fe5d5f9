"""How many of 50 labels, changed at random among 1,000, each method puts in its top 100 rows.

The corpora's own wrong labels count as misses. cleanlab is AGPL and no part of any extra: install it to include it.
"""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
from few_labels import distinct_rows
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import arasent
from arasent.data.corpora import UNSEEN_PANEL
from arasent.models.light import WordCharTfidf

ROWS, CHANGED, TOP = 1000, 50, 100
EASY_CORPORA = ("rsac-hotels", "myc")  # two classes, easy to tell apart; our ranking was chosen partly on these


def cleanlab_doubts(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    "cleanlab's two rankings, from out-of-fold logistic regression on our n-grams, alone and with the bundled model."
    quality = import_module("cleanlab.rank").get_label_quality_scores
    numbers, _ = pd.factorize(rows.label)
    grams = WordCharTfidf("folded").fit_transform(rows.text)
    # The same inner products in 1,000 columns, which makes the regressions quick.
    values, vectors = np.linalg.eigh((grams @ grams.T).toarray())
    features = vectors * np.sqrt(np.maximum(values, 0))
    bundled = arasent.predict(rows.text, probabilities=True).filter(like="probability_").to_numpy()
    logarithms = np.log(bundled + 1e-9)
    both = np.hstack([features, 0.3 * (logarithms - logarithms.mean(axis=1, keepdims=True))])
    doubts = {}
    for name, matrix in {"n-grams": features, "n-grams and bundled": both}.items():
        chances = cross_val_predict(LogisticRegression(C=3, max_iter=1000), matrix, numbers, method="predict_proba")
        for method in ("self_confidence", "normalized_margin"):
            doubts[f"cleanlab, {name}, {method}"] = 1 - quality(numbers, chances, method=method)
    return doubts


def measure(corpus: str) -> dict[str, int]:
    rows, generator = distinct_rows(corpus).head(ROWS), np.random.default_rng(0)
    classes = set(rows.label)
    changed = generator.choice(ROWS, CHANGED, replace=False)
    rows.loc[changed, "label"] = [generator.choice(sorted(classes - {label})) for label in rows.label[changed]]
    doubts = {"audit": arasent.audit(rows).findings.label_doubt.fillna(0).to_numpy()}
    if find_spec("cleanlab"):
        doubts |= cleanlab_doubts(rows)
    return {name: int(np.isin(np.argsort(-doubt)[:TOP], changed).sum()) for name, doubt in doubts.items()}


if __name__ == "__main__":
    for corpora in (UNSEEN_PANEL, EASY_CORPORA):
        table = pd.DataFrame({corpus: measure(corpus) for corpus in corpora})
        print(table.assign(mean=table.mean(axis=1).round(1)).to_string(), end="\n\n")
