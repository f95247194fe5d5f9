"""How near `summarize` comes to the true shares, by the model alone and with 200 labels, on corpora that it never saw.

Each draw keeps the labels of 200 random rows. The groups are the larger domains of `masc`, which break the assumption
that the model errs alike in every group, and made-up months of each corpus, which differ only in their mix of classes.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

import arasent
from arasent.data.corpora import UNSEEN_PANEL
from arasent.evaluation.metrics import Score
from arasent.evaluation.shares import Correction, counted_shares

LABELS, DRAWS = 200, 25


def answered_rows(corpus: str) -> pd.DataFrame:
    table = arasent.load_corpus(corpus).drop_duplicates("text")
    table = table.sample(min(len(table), 4000), random_state=0).reset_index(drop=True)
    classes = pd.CategoricalDtype(sorted(set(table.label)))
    predicted = arasent.predict(table.text, classes=classes.categories).predicted_label
    return table.assign(truth=table.label.astype(classes), predicted=predicted.astype(classes))


def groups_of(rows: pd.DataFrame, generator: np.random.Generator) -> list[tuple[str, pd.DataFrame]]:
    is_bad_month = generator.random(len(rows)) < np.where(rows.truth == "negative", 0.25, 0.08)
    groups = [("whole file", rows), ("made-up month", rows[is_bad_month])]
    if "domain" in rows:
        groups += [("real domain", part) for _, part in rows.groupby("domain") if len(part) >= 200]
    return groups


def measure(corpus: str) -> list[dict[str, object]]:
    rows, generator = answered_rows(corpus), np.random.default_rng(0)
    records: list[dict[str, object]] = []
    for _ in range(DRAWS):
        rows["checks"] = generator.permutation(len(rows)) < LABELS
        rows["label"] = rows.truth.where(rows.checks)
        methods: dict[str, Callable[[pd.DataFrame], dict[str, Score]]]
        methods = {"model alone": counted_shares, "corrected": Correction(rows)}
        for scope, part in groups_of(rows, generator):
            true = 100 * part.truth.value_counts(normalize=True)
            for method, shares_of in methods.items():
                for name, score in shares_of(part).items():
                    record = {"scope": scope, "method": method, "error (points)": abs(score.value - true[name])}
                    record["intervals that hold the truth (%)"] = 100 * (score.low <= true[name] <= score.high)
                    records.append(record | {"interval's width": score.high - score.low})
    return records


if __name__ == "__main__":
    runs = pd.DataFrame([record for corpus in UNSEEN_PANEL for record in measure(corpus)])
    print(runs.groupby(["scope", "method"], sort=False).mean().round(1).to_string())
