"""The light model against the scikit-learn pipeline that it replaces: python benchmarks/own_data.py"""

import pandas as pd
from harness import Record, run_alone, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC

from arasent.data.corpora import load_corpus
from arasent.evaluation.metrics import score
from arasent.evaluation.splits import Split, as_pair, make_split
from arasent.models.light import light_model


def stock_model() -> Pipeline:
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(make_union(characters, words), LinearSVC(C=0.5, random_state=0))


def contest(model: Pipeline, split: Split, unseen: list[str]) -> Record:
    record: Record = {}
    with timed(record, "fit seconds"):
        model.fit(*as_pair(split.train))
    for size in (10, len(unseen)):
        with timed(record, f"seconds for {size:,}"):
            model.predict(unseen[:size])
    return record | {"macro-F1": score(split.test.label, model.predict(split.test.text), "f1").value}


if __name__ == "__main__":
    split, unseen = make_split(load_corpus("arsarcasm-v2")).pooled(), load_corpus("astc").text.unique().tolist()
    models = {"stock": stock_model(), "ours": light_model()}
    table = pd.DataFrame({name: run_alone(contest, model, split, unseen) for name, model in models.items()})
    print(table.assign(ratio=table.stock / table.ours).round(3).to_string())
