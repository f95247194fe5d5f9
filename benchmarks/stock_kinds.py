"""What a user would build from stock tools in the place of each kind."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from arasent.models.classical import CLASSIFIERS, make_classifier
from arasent.models.stock import TrainerClassifier, stock_ngrams
from arasent.neural.encoders import MINILM
from arasent.text.cleaning import RECIPES, STEPS

WITH_STOCK = ("light", *CLASSIFIERS, "embeddings", "transformer")
_IN_PLACE_OF_OURS = {
    "svc": SVC,
    "decision_tree": partial(DecisionTreeClassifier, random_state=0),
    "random_forest": partial(RandomForestClassifier, random_state=0),
}


def best_trainer_flags(batch_size: int, learning_rate: float) -> dict[str, object]:
    "The fastest arguments that we have found for transformers' `Trainer`."
    import torch

    from arasent.neural.devices import choose_device, compute_dtype

    dtype = compute_dtype(choose_device())
    return {
        "per_device_train_batch_size": batch_size,
        "learning_rate": learning_rate,
        "lr_scheduler_type": "constant",
        "train_sampling_strategy": "group_by_length",
        "max_grad_norm": 0,
        "use_cpu": choose_device().type == "cpu",
        "bf16": dtype == torch.bfloat16,
        "fp16": dtype == torch.float16,
    }


def pipeline_vectors(texts: list[str], encoder: str = MINILM) -> np.ndarray:
    "Each text's [CLS] vector, from transformers' `pipeline` in batches of 32."
    states = _extractor(encoder)(texts, truncation=True, return_tensors=True)
    return np.array([of_text[0, 0] for of_text in states])


@cache
def _extractor(encoder: str) -> Callable[..., list[np.ndarray]]:
    import transformers

    extract: Callable[..., list[np.ndarray]] = transformers.pipeline("feature-extraction", encoder, batch_size=32)
    return extract


def _cleaned(text: str) -> str:
    "Our cleaning, one text at a time, as a `preprocessor` gets them. Its stemmer remembers each word."
    for step in RECIPES["stems+emojis"]:
        text = STEPS[step](text)
    return text


def stock_kind(kind: str) -> BaseEstimator:
    "The stock equivalent of one of `WITH_STOCK`. Its networks have MiniLM and one epoch."
    if kind == "light":
        return stock_ngrams()
    if kind == "embeddings":
        return make_pipeline(FunctionTransformer(pipeline_vectors), SVC())
    if kind == "transformer":
        return TrainerClassifier(epochs=1, flags=best_trainer_flags(batch_size=16, learning_rate=3e-5))
    tfidf = TfidfVectorizer(preprocessor=_cleaned, tokenizer=str.split, token_pattern=None, ngram_range=(1, 3))
    return make_pipeline(tfidf, _IN_PLACE_OF_OURS.get(kind, partial(make_classifier, kind))())
