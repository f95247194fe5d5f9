"""Our features and solvers, against scikit-learn's."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

from arasent import InputError, load_corpus
from arasent.evaluation.splits import make_split
from arasent.evaluation.validated import ValidatedClassifier
from arasent.features.embeddings import Embedder
from arasent.features.emoji_vector import DIMENSIONS, EmojiVector, emoji_polarities
from arasent.features.linguistic import LinguisticFeatures
from arasent.features.tfidf import NgramTfidf
from arasent.models.classical import make_classifier, ngram_model
from arasent.models.encoder.fine_tuned import FineTunedClassifier
from arasent.models.encoder.hub_classifier import PretrainedClassifier
from arasent.models.encoder.hybrid import feature_blocks, fuse
from arasent.models.lexicon import LexiconClassifier, VaderClassifier
from arasent.models.light import WordCharTfidf
from arasent.models.solvers.forest import SparseForest
from arasent.models.solvers.kernel_svm import KernelSVC
from arasent.text.cleaner import Cleaner
from arasent.text.cleaning import clean


@pytest.mark.parametrize("estimator", [KernelSVC(), SparseForest(10, n_jobs=1, random_state=0)], ids=repr)
def test_matrix_classifiers_pass_scikit_learns_checks(estimator):
    estimator_checks.check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize(
    "estimator",
    [
        *(Cleaner(), NgramTfidf(), WordCharTfidf(), EmojiVector(), LinguisticFeatures(), Embedder()),
        *(ValidatedClassifier(), FineTunedClassifier(), PretrainedClassifier("name")),
        *(LexiconClassifier(), VaderClassifier()),
    ],
    ids=repr,
)
def test_text_estimators_pass_the_checks_that_need_no_matrix(estimator):
    for name in (
        *("estimator_cloneable", "estimator_repr", "valid_tag_types", "mixin_order", "no_attributes_set_in_init"),
        *("get_params_invariance", "set_params", "parameters_default_constructible"),
        "do_not_raise_errors_in_init_or_set_params",
    ):
        getattr(estimator_checks, f"check_{name}")(type(estimator).__name__, clone(estimator))


@pytest.mark.parametrize("seed", range(6))
def test_kernel_svc_predicts_as_libsvm_does(seed):
    generator, classes = np.random.default_rng(seed), 2 + seed % 3
    X, y = make_classification(700, 30, n_informative=8, n_classes=classes, flip_y=0.1, random_state=seed)
    X[np.abs(X) < seed / 3] = 0
    rows = generator.integers(500, size=900)  # with repeats, some under another label
    train, labels = sparse.csr_matrix(X[rows]), np.where(generator.random(900) < 0.05, 0, y[rows])
    options = {"C": 10.0 ** generator.integers(-1, 2)}
    ours = KernelSVC(**options, cache_gb=seed % 2 / 5000).fit(train, labels)
    theirs = SVC(**options, break_ties=True).fit(train, labels)
    assert (ours.predict(X) == theirs.predict(X)).mean() >= 0.995
    if classes == 2:
        assert np.allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.01)


def test_solvers_agree_with_scikit_learn_on_real_tweets(real):
    real("astc")
    split = make_split(load_corpus("astc"), "published").pooled().subsample(2500)
    features = ngram_model(min_df=2, emojis=False)[:-1]
    X, y, test = features.fit_transform(split.train.text), split.train.label, features.transform(split.test.text)
    assert (make_classifier("svc").fit(X, y).predict(test) == SVC().fit(X, y).predict(test)).mean() >= 0.999
    ours, theirs, reseeded = (
        forest.fit(X, y).predict_proba(test)
        for forest in (SparseForest(40, random_state=0), *(RandomForestClassifier(40, random_state=n) for n in (0, 1)))
    )
    assert np.abs(ours - theirs).mean() < 1.15 * np.abs(reseeded - theirs).mean()


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_makes_scikit_learns_first_split_and_fits_its_rows(seed):
    X, y = make_classification(300, n_informative=6, n_classes=3, random_state=seed)
    X[np.abs(X) < 0.8] = 0
    ours, theirs = make_classifier("decision_tree").fit(X, y), DecisionTreeClassifier(random_state=0).fit(X, y).tree_
    assert ours.trees_[0]["features"][0] == theirs.feature[0]
    assert ours.trees_[0]["thresholds"][0] == pytest.approx(theirs.threshold[0])
    assert ours.score(X, y) == 1 and len(ours.trees_[0]["features"]) == pytest.approx(theirs.node_count, rel=0.15)


@pytest.mark.parametrize("analyzer", ["word", "char"])
def test_tfidf_is_the_papers_equations(sample, analyzer):
    texts = clean(sample.text, "stems")
    ours = NgramTfidf(analyzer, max_n=3, min_df=2, norm=None).fit(texts)
    counter = CountVectorizer(
        analyzer=analyzer, ngram_range=(1, 3), min_df=2, token_pattern=r"\S+" if analyzer == "word" else None
    )
    counts = counter.fit_transform(texts).toarray()
    expected = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) * np.log(len(texts) / (counts > 0).sum(axis=0))
    assert list(ours.get_feature_names_out()) == list(counter.get_feature_names_out())
    assert np.allclose(ours.transform(texts).toarray(), expected)


def test_every_emoji_dimension_on_a_worked_example():
    vector = EmojiVector("emosent").fit_transform(["😍😍 😡 ورد كثير جدا اليوم 🌹", "بلا رموز", ""])
    assert dict(zip(DIMENSIONS, vector[0], strict=True)) == pytest.approx(
        dict.fromkeys(DIMENSIONS, 0)
        | {"positive": 3, "negative": 1, "density": 4 / 25, "polarity": 0.5, "at_start": 1, "longest_run": 3}
        | {"sentiment_variance": 0.75, "runs": 2, "distinct": 3, "sentiment_switches": 2}
        | {"anger": 1, "joy": 1, "flowers": 1}
    )
    assert not vector[1:].any()


def test_arab_esl_gives_polarities(real):
    real("arab-esl")
    polarities = emoji_polarities("arab-esl")
    assert len(polarities) > 900 and [polarities[one] for one in "🌹💔"] == [1, -1]


def test_a_hybrid_without_its_emoji_block_is_blind_to_emojis(sample, tiny_encoder):
    blocks = feature_blocks(tiny_encoder, relatedness_encoder=tiny_encoder, emoji_lexicon="emosent")
    texts, rows = ["وصل الطلب اليوم 😍", "وصل الطلب اليوم 😡"], sample[::10]
    blind = fuse({name: steps for name, steps in blocks.items() if name != "emoji"}).fit(rows.text, rows.label)
    assert np.allclose(*blind.decision_function(texts))
    assert not np.allclose(*fuse(blocks).fit(rows.text, rows.label).decision_function(texts))


def test_pca_keeps_the_stated_variance(sample):
    model = fuse({"tfidf": feature_blocks()["tfidf"]}, variance=0.95).fit(sample.text[:30], sample.label[:30])
    kept = model["pca"].explained_variance_ratio_
    assert kept.sum() >= 0.95 > kept[:-1].sum()


def test_models_work_inside_scikit_learns_tools(sample):
    search = GridSearchCV(ngram_model("multinomial_nb"), {"tfidf__max_n": [1, 2]}, cv=3).fit(sample.text, sample.label)
    assert search.best_score_ > 0.5


def test_an_unknown_classifier_lists_the_eight():
    with pytest.raises(InputError, match=r"linear_svc, svc, .* bernoulli_nb"):
        make_classifier("svm")
