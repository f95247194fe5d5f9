"""The ensemble paper's parts, against scikit-learn, imbalanced-learn and gensim."""

import gzip
import pickle

import numpy as np
import pytest
from gensim.models import FastText, Word2Vec
from gensim.models.fasttext import save_facebook_model
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import VotingClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import arasent
from arasent import InputError, MissingResourceError
from arasent.evaluation.repeats import mean_gain, mean_score
from arasent.evaluation.results import Result
from arasent.experiments.studies import ensembles
from arasent.features.balancing import oversample, prepare_folds
from arasent.features.word_vectors import WordVectors, write_skip_gram
from arasent.models.solvers.forest import SparseForest
from arasent.models.voting import ENSEMBLES, VotingEnsemble, make_features
from arasent.models.voting_members import make_member
from arasent.models.voting_search import GrownForest, bayesian_search, best_trial, fit_member, held_out_votes

SENTENCES = [["أحلى", "يوم", "جميل"], ["يوم", "حزين", "طويل"]] * 5


@pytest.fixture(scope="module")
def skewed():
    table = arasent.load_corpus("sample-skewed")
    return table.text.tolist(), np.array(table.label.tolist())


@pytest.mark.parametrize("name", ["w.model", "w.kv", "w.vec", "w.TXT", "w.bin", "w.vec.gz"])
def test_each_file_format_gives_gensims_mean(name, tmp_path):
    model, path = Word2Vec(SENTENCES, vector_size=5, min_count=1), tmp_path / name
    if name.endswith((".model", ".kv")):
        (model if name.endswith(".model") else model.wv).save(str(path), sep_limit=1)
    else:
        model.wv.save_word2vec_format(str(path), binary=name.endswith(".bin"))
    vectors = WordVectors(path).fit([])
    expected = model.wv.get_mean_vector(["أحلى", "يوم"], pre_normalize=False)
    assert np.allclose(vectors.transform(["احلي يوم مجهول"])[0], expected, atol=1e-6)
    assert np.allclose(pickle.loads(pickle.dumps(vectors)).transform(["أحلى يوم"])[0], expected, atol=1e-6)


@pytest.mark.parametrize("name", ["f.bin", "f.bin.gz"])
def test_a_fasttext_file_spells_unseen_words(name, tmp_path):
    model = FastText(SENTENCES, vector_size=5, min_count=1, bucket=50)
    save_facebook_model(model, str(tmp_path / "f.bin"))
    (tmp_path / "f.bin.gz").write_bytes(gzip.compress((tmp_path / "f.bin").read_bytes()))
    found = WordVectors(tmp_path / name).fit([]).transform(["جميل", "جميلات"])
    assert np.allclose(found, model.wv[["جميل", "جميلات"]], atol=1e-6)


def test_bad_vector_files_are_named(tmp_path):
    (tmp_path / "cut.vec").write_text("3 2\nيوم 1 2\n", "utf-8")
    (tmp_path / "notes.csv").write_text("a")
    with pytest.raises(InputError, match=r"cut\.vec"):
        WordVectors(tmp_path / "cut.vec").fit([])
    with pytest.raises(InputError, match="not a file of word vectors"):
        WordVectors(tmp_path / "notes.csv").fit([])
    with pytest.raises(MissingResourceError, match="No word vectors"):
        WordVectors(tmp_path / "absent.vec").fit([])


def test_a_saved_ensemble_holds_the_vectors_of_its_file(skewed, tmp_path):
    texts, labels = skewed
    Word2Vec([text.split() for text in texts], vector_size=8, min_count=1).wv.save(str(tmp_path / "w.kv"))
    model = VotingEnsemble(make_features("word vectors", tmp_path / "w.kv")).fit(texts, labels)
    expected = model.predict_each(texts)
    arasent.save_model(model, tmp_path / "model")
    (tmp_path / "w.kv").unlink()
    found = arasent.load_model(tmp_path / "model").predict_each(texts)
    assert all((found[name] == expected[name]).all() for name in expected)
    assert "w.kv" not in (tmp_path / "model/model.json").read_text("utf-8")


def test_smote_never_touches_held_out_rows(skewed):
    folds = prepare_folds(make_features(), *skewed)
    assert sorted(np.concatenate([fold.test_labels for fold in folds])) == sorted(skewed[1])
    assert all(np.ptp(np.unique(fold.train_labels, return_counts=True)[1]) == 0 for fold in folds)
    assert len(oversample(np.eye(9), np.array([0] * 5 + [1] * 4))[1]) == 9


def test_a_trials_accuracy_is_that_of_an_imbalanced_learn_pipeline(skewed):
    texts, labels = (part[: len(part) // 3 * 3] for part in skewed)
    trials = bayesian_search("NB", prepare_folds(make_features(), texts, labels), iterations=12)
    best = best_trial(trials)
    stock = make_pipeline(*make_features(), SMOTE(random_state=0), make_member("NB", best.settings))
    scores = cross_val_score(stock, texts, labels, cv=StratifiedKFold(3, shuffle=True, random_state=0))
    assert len(trials) == 12 and best.accuracy == pytest.approx(scores.mean())


def test_every_ensemble_votes_as_scikit_learns_does(skewed):
    texts, labels = skewed
    model = VotingEnsemble(balance=False).fit(texts[::2], labels[::2])
    train, test = (model.features_.transform(texts[start::2]) for start in (0, 1))
    found = model.predict_each(texts[1::2])
    for name in ENSEMBLES:
        stock = VotingClassifier([(member, make_member(member)) for member in name.split("+")])
        assert (stock.fit(train, labels[::2]).predict(test) == found[name]).all()
    assert model.accuracies_[model.ensemble_] == max(model.accuracies_[name] for name in ENSEMBLES)


@pytest.mark.parametrize("limit", [{"max_depth": 2}, {"min_samples_split": 90}])
def test_a_limited_tree_is_scikit_learns(limit):
    points, labels = make_classification(300, 6, flip_y=0.2, random_state=0)
    ours = SparseForest(1, None, False, **limit).fit(sparse.csr_matrix(points), labels)
    assert np.allclose(
        ours.predict_proba(points), DecisionTreeClassifier(**limit).fit(points, labels).predict_proba(points)
    )


def test_gains_are_differences_of_scikit_learns_scores():
    truth, *answers = np.random.default_rng(0).choice(list("abc"), (3, 200))
    first, second = (Result(truth, one) for one in answers)
    expected = 100 * np.diff([f1_score(truth, one, average="macro") for one in answers])[0]
    assert mean_gain([first], [second], "f1").value == pytest.approx(expected)
    assert mean_score([first, second]).value == pytest.approx(100 * np.mean([first.correct, second.correct]))


@pytest.mark.parametrize("depth", [1, 3, 100])
def test_a_tree_cut_from_a_deep_one_is_scikit_learns(depth):
    points, labels = make_classification(300, 6, flip_y=0.2, random_state=0)
    cut = GrownForest(fit_member("DT", None, points, labels)).cut(depth)
    stock = DecisionTreeClassifier(max_depth=depth).fit(points, labels)
    assert np.allclose(cut.predict_proba(points), stock.predict_proba(points))


def test_a_forest_cut_from_a_large_one_is_the_small_one_and_leaves_the_large_one_whole():
    points, labels = make_classification(200, 6, flip_y=0.2, random_state=0)
    large = fit_member("RF", {"n_estimators": 20}, points, labels)
    before = large.predict_proba(points)
    small = fit_member("RF", {"n_estimators": 7, "max_depth": 1}, points, labels)
    assert np.allclose(GrownForest(large).cut(1, 7).predict_proba(points), small.predict_proba(points))
    assert np.array_equal(large.predict_proba(points), before)


def test_the_search_finds_the_best_of_a_fine_grid(skewed):
    folds = prepare_folds(make_features(), *skewed)
    truth = np.concatenate([fold.test_labels for fold in folds])
    grid = [(held_out_votes("NB", {"alpha": alpha}, folds) == truth).mean() for alpha in np.geomspace(0.001, 10, 40)]
    assert best_trial(bayesian_search("NB", folds)).accuracy >= max(grid) - 0.01


def test_each_split_is_tuned_on_its_own_training_rows():
    study = ensembles.Study("2_ensembles/07_repeats", {"profile": "demo"})
    model = VotingEnsemble(candidates=["NB+LR+SGD"], iterations=2)
    tuned = study.panels(model, "bigrams", "syria_tweets", "clean", repeats=2)
    sharing = study.panels(model, "unigrams", "syria_tweets", "clean", repeats=2)
    for repeat in range(2):
        train = study.split("syria_tweets", "clean", repeat).train
        folds = prepare_folds(make_features("bigrams"), train.text.tolist(), train.label.to_numpy())
        assert tuned[repeat].accuracies["NB"] == best_trial(bayesian_search("NB", folds, 2)).accuracy
        assert sharing[repeat].results["NB"].sources[0].settings == tuned[repeat].best_settings()


def test_vectors_from_unlabelled_text_are_trained_without_the_papers_corpora(empty_cache, monkeypatch):
    requests = []

    def other_corpora(without, held_out):
        requests.append(held_out)
        return ["الخدمة ممتازة"] * 5

    monkeypatch.setattr(ensembles, "unlabelled_texts", other_corpora)
    given = {"profile": "demo", "word_vectors": "unlabelled"}
    for _ in range(2):
        study = ensembles.Study("2_ensembles/02_word_vectors", given)
        features = study.features("word vectors")
    (held_out,) = requests
    assert set(held_out) == {*study.load("artwitter").text, *study.load("syria_tweets").text}
    assert features.fit_transform(["الخدمة"]).any()
    assert study.recorder.provenance.stand_ins(features) == ["word_vectors=skip-gram-on-unlabelled-text.bin"]


def test_training_vectors_twice_gives_the_same_file(tmp_path):
    for name in ("a.bin", "b.bin"):
        write_skip_gram([" ".join(words) for words in SENTENCES], tmp_path / name)
    assert (tmp_path / "a.bin").read_bytes() == (tmp_path / "b.bin").read_bytes()


@pytest.mark.parametrize(("profile", "expected"), [("paper", []), ("quick", ["a subsample", "search_iterations=12"])])
def test_a_panel_on_ngrams_has_only_its_profiles_stand_ins(real, profile, expected):
    study = ensembles.Study("2_ensembles/06_voting", {"profile": profile})
    model = VotingEnsemble(study.features("bigrams"), iterations=study.settings.search_iterations)
    assert study.recorder.provenance.stand_ins([model, study.split("artwitter", "published")]) == expected
