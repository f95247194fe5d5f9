"""Texts to time with: any number, all distinct, from corpora that no model or setting here was tuned on."""

from functools import cache

import numpy as np
import pandas as pd

from arasent.data.corpora import load_corpus

_LETTERS = "ابتثجحخدذرزسشصضطظعغفقكلمنهوي"


@cache
def _tweets() -> tuple[list[list[str]], list[str]]:
    table = pd.concat([load_corpus("astd"), load_corpus("arsentd-lev")]).drop_duplicates("text")
    labels = table.label.str.removeprefix("very ").replace({"objective": "neutral", "mixed": "neutral"})
    return [text.split() for text in table.text], labels.tolist()


def fresh_rows(count: int, seed: int = 0, classes: int | None = None) -> pd.DataFrame:
    """Each text is the start of one real tweet, whose label it takes, and the end of another.

    Each also gets one made-up word, so the vocabulary keeps growing and no cache of words can hold it.
    With `classes`, the real tweets are dealt into that many classes, which stand in for topics.
    """
    (words, labels), generator = _tweets(), np.random.default_rng(seed)
    if classes:
        labels = [f"topic {number % classes}" for number in range(len(words))]
    firsts, seconds = generator.integers(len(words), size=(2, count)).tolist()
    codes = generator.permutation(count)[:, None] + seed * count
    letters = np.array(list(_LETTERS))[codes // len(_LETTERS) ** np.arange(6) % len(_LETTERS)]
    texts = [
        " ".join([*words[one][: len(words[one]) // 2 + 1], made_up, *words[other][len(words[other]) // 2 + 1 :]])
        for one, other, made_up in zip(firsts, seconds, letters.view("U6").ravel().tolist(), strict=True)
    ]
    return pd.DataFrame({"text": texts, "label": [labels[one] for one in firsts]})
