"""The clause scores and themes of `summarize`, against the aspects that people marked in `semeval16-hotels`.

`python benchmarks/aspects.py` scores the gold test file. The rules and themes were developed on the training file,
which `python benchmarks/aspects.py train` scores. Sentences that the bundled model learnt are left out of the test.
"""

import sys

import pandas as pd

from arasent.data.aspects import load_aspects
from arasent.evaluation.metrics import share
from arasent.evaluation.opinions import SIDES, class_sides, score_clauses
from arasent.evaluation.topics import find_mentions, theme_terms
from arasent.labelled_rows import was_trained_on
from arasent.labelling import fitted_model

# A pattern for the categories that each of our themes stands for. The corpus files the internet under FACILITIES.
CATEGORIES = {
    "staff and service": "^SERVICE",
    "location": "^LOCATION",
    "food and drink": "^FOOD_DRINKS",
    "rooms and furniture": "^ROOMS",
    "facilities": "^FACILITIES",
    "price": "PRICES$",
    "cleanliness": "CLEANLINESS$",
}


def side_accuracy(opinions: pd.DataFrame, clauses: pd.DataFrame) -> pd.DataFrame:
    "How often the first clause that holds an opinion's target is on its side. A neutral answer is wrong."
    polar = opinions[opinions.side != ""]
    polar = polar.assign(mixed=polar.groupby("row").side.transform("nunique") == 2)
    polar = polar[polar.target != ""].reset_index(names="opinion")
    pairs = polar.merge(clauses, on="row", suffixes=("", "_of_clause"))
    holds = [target in clause for target, clause in zip(pairs.target, pairs.clause, strict=True)]
    by_clause = polar.opinion.map(pairs[holds].groupby("opinion").side_of_clause.first()).fillna(polar.side_of_text)
    answers = {"clause by clause": by_clause, "whole sentence": polar.side_of_text, "always praise": "praise"}
    subsets = {"all opinions": polar.index, "in mixed sentences": polar.index[polar.mixed]}
    table = {
        f"{title} ({len(rows):,})": {name: str(share((polar.side == side)[rows])) for name, side in answers.items()}
        for title, rows in subsets.items()
    }
    return pd.DataFrame(table)


def agreement(gold: pd.DataFrame, found: pd.DataFrame, columns: list[str]) -> dict[str, float]:
    "The precision, recall and F1 of the distinct values of `columns`."
    theirs, ours = (set(table[columns].itertuples(index=False)) for table in (gold, found))
    hits = 100 * len(theirs & ours)
    return {"precision": hits / len(ours), "recall": hits / len(theirs), "F1": 2 * hits / (len(ours) + len(theirs))}


def complaint_share(table: pd.DataFrame) -> float:
    "The percentage of a theme's praise and complaints that are complaints."
    sides = table.drop_duplicates(["row", "side"]).side
    return float(100 * (sides[sides != ""] == "complaints").mean())


def theme_scores(opinions: pd.DataFrame, clauses: pd.DataFrame) -> pd.DataFrame:
    "For each theme, how well its sentences are found, then with their side too, and the share of complaints."
    marked = [opinions[opinions.category.str.contains(code)].assign(topic=name) for name, code in CATEGORIES.items()]
    gold, terms = pd.concat(marked), theme_terms().replace({"topic": {"internet and network": "facilities"}})
    found = find_mentions(clauses, terms[terms.topic.isin(list(CATEGORIES))])
    records = {}
    for name in [*CATEGORIES, "all"]:
        theirs, ours = (table if name == "all" else table[table.topic == name] for table in (gold, found))
        records[name] = agreement(theirs, ours, ["row", "topic"]) | {
            "F1 with side": agreement(theirs, ours, ["row", "topic", "side"])["F1"],
            "complaints, marked (%)": complaint_share(theirs),
            "complaints, found (%)": complaint_share(ours),
        }
    return pd.DataFrame(records).T.round(1)


if __name__ == "__main__":
    split, model = sys.argv[1] if len(sys.argv) > 1 else "test", fitted_model(None)
    opinions = load_aspects().query("split == @split")
    if split == "test":
        opinions = opinions[~was_trained_on(model, opinions.text)]
    rows, distinct = pd.factorize(opinions.text)
    texts = pd.Series(distinct)
    chances = model.predict_proba(texts)
    text_sides = pd.Series(class_sides(model.classes_)).to_numpy()[chances.argmax(axis=1)]
    opinions = opinions.assign(row=rows, side=opinions.label.map(SIDES).fillna(""), side_of_text=text_sides[rows])
    clauses = score_clauses(model, texts, chances)
    print(f"{len(texts):,} sentences of the {split} file, in {len(clauses):,} clauses")
    print(side_accuracy(opinions, clauses).to_string(), theme_scores(opinions, clauses).to_string(), sep="\n\n")
