"""A paper is a folder: its parameters, where they come from, and the stand-ins that follow from a result."""

import os
import pkgutil
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from sklearn.base import BaseEstimator

import arasent
from arasent import InputError
from arasent.core.folders import notebooks_dir
from arasent.evaluation.results import Result, evaluate, join_results
from arasent.evaluation.splits import make_split
from arasent.experiments.settings import Settings
from arasent.experiments.study import BaseStudy
from arasent.models.classical import ngram_model
from arasent.models.encoder.fine_tuned import FineTunedClassifier
from arasent.report.headlines import read_headlines
from arasent.report.papers import papers
from arasent.report.parameters import parameters_of, profiles
from arasent.report.scorecard import build_scorecard, unit_of

ROOT = Path(__file__).parents[1]
SECTION = "1_siarasent/03_emojis"
KERNEL = {"kernelspec": {"name": "python3", "display_name": "python3", "language": "python"}}


def write_notebook(path, parameters, *cells):
    first = new_code_cell(f"# Parameters: of a test\n{parameters}", metadata={"tags": ["parameters"]})
    nbformat.write(new_notebook(cells=[first, *map(new_code_cell, cells)], metadata=KERNEL), path)
    return path


START = f"from arasent.experiments.study import BaseStudy\nsettings = BaseStudy({SECTION!r}).settings"


def test_only_the_parameters_cell_and_papermill_set_parameters(tmp_path):
    check = "assert (settings.seed, settings.rows, settings.min_df, settings.ns) == (0, 50, 3, [2])"
    notebook = write_notebook(tmp_path / "in.ipynb", "rows = 50\nns = [1]", "seed = 7\nrows = 99", START, check)
    given = {"min_df": 3, "ns": "2", "out": str(tmp_path / "run")}
    papermill.execute_notebook(notebook, tmp_path / "out.ipynb", given, progress_bar=False)


def test_a_misspelt_name_in_the_parameters_cell_stops_the_notebook(tmp_path):
    notebook = write_notebook(tmp_path / "in.ipynb", "sed = 1", START)
    with pytest.raises(papermill.PapermillExecutionError, match="Unknown parameter 'sed': choose from seed"):
        papermill.execute_notebook(notebook, tmp_path / "out.ipynb", progress_bar=False)


RELEASED_NAMES = """corpus second_corpus error_corpus human_corpora rows seed protocols folds classifiers ns ngrams
min_df emoji_lexicon arsenl sifaat analyser translator encoder relatedness_encoder segment marbert ensemble layers
learning_rate batch_size epochs learning_rates batch_sizes epoch_counts grid_folds grid_rows curve_rows cv_rows
tuning_rows pca_rows artwitter syria_tweets word_vectors search_iterations repeats sanad hard ajgt astd arsentd_lev
long_rows article_rows long_learning_rates long_epochs long_window trained_layers reviews dialect_corpus graph_epochs
graph_learning_rate graph_seeds multilingual_encoder multilingual_seeds eesa contextual_encoder fasttext word_lexicons
phases word_epochs word_seeds language_model prompt_rows lora_rows endpoint endpoint_model tuned_model leaderboard
open_corpora unseen_corpora unlabelled unlabelled_rows best_encoder best_layers best_seeds fasttext_baseline"""


def test_every_released_parameter_is_still_taken():
    assert set(RELEASED_NAMES.split()) <= {name for paper in papers() for name in parameters_of(paper)}


@pytest.fixture(scope="module")
def estimator_parameters():
    "Each parameter of each of the library's estimators, alone and after its class's name."
    for module in pkgutil.walk_packages(arasent.__path__, "arasent."):
        if module.name.startswith(("arasent.models.", "arasent.features.")):
            import_module(module.name)
    names, pending = set(), [BaseEstimator]
    while pending:
        pending += (kind := pending.pop()).__subclasses__()
        if kind.__module__.startswith("arasent."):
            for name in kind._get_param_names():
                names |= {name, f"{kind.__name__}.{name}", kind.__name__}
    return names


@pytest.mark.parametrize("paper", papers(), ids=lambda paper: paper.name)
def test_a_papers_files_name_only_what_exists(paper, estimator_parameters):
    for profile in profiles():
        assert Settings(paper, profile).corpora
    named = {name for parameter in parameters_of(paper).values() for name in parameter.sets}
    named |= {trait.partition("=")[0] for trait in paper.stand_ins or ()}
    assert named <= estimator_parameters
    sections = {section.partition("/")[2] for section in paper.sections()}
    for (_, _, metric), claim in paper.claims.items():
        assert unit_of(metric) and claim.notebook in sections
    for headline in read_headlines(paper):
        assert set(headline.notebooks) <= sections
        assert tuple(headline.measure) in paper.claims or headline.measure[2] == "gain"


@pytest.fixture
def study(tmp_path):
    return BaseStudy(SECTION, {"profile": "paper", "out": tmp_path})


@pytest.fixture
def own_rows(sample):
    "The sample, marked as if it were the paper's corpus."
    return make_split(sample.assign(origin="corpus=astc"), "published")


def stand_ins(study, result):
    study.recorder.score("table-2", "SVC, N=3", result)
    return study.recorder.measures[-1]["stand_ins"]


def test_a_result_with_the_papers_data_and_settings_has_no_stand_in(study, own_rows):
    assert stand_ins(study, evaluate(ngram_model(min_df=5), own_rows)) == []


def test_an_encoder_that_nobody_declared_is_a_stand_in(study, own_rows, tiny_encoder):
    result = evaluate(FineTunedClassifier(tiny_encoder, epochs=2), own_rows)
    assert stand_ins(study, result) == [f"encoder={Path(tiny_encoder).name}"]
    assert stand_ins(study, join_results([result, result])) == [f"encoder={Path(tiny_encoder).name}"]
    assert "stand-in" in set(build_scorecard(study.recorder.measures).verdict)
    assert study.title("AraBERT", result) == "AraBERT (stand-in)"


def test_a_subsample_and_unmarked_rows_are_stand_ins(study, own_rows, sample):
    model = ngram_model(min_df=5)
    assert stand_ins(study, evaluate(model, own_rows.subsample(200).pooled())) == ["a subsample"]
    assert stand_ins(study, evaluate(model, own_rows.tested_on(sample))) == ["texts from no corpus of the paper"]


def test_one_of_the_papers_encoders_stands_in_for_another(tmp_path):
    study = BaseStudy(SECTION, {"profile": "paper", "out": tmp_path, "encoder": "UBC-NLP/MARBERT"})
    assert study.recorder.provenance.stand_ins(FineTunedClassifier(study.settings.encoder)) == [
        "encoder=UBC-NLP/MARBERT"
    ]


def test_a_result_without_sources_takes_every_stand_in_that_the_notebook_met(tmp_path):
    study = BaseStudy(SECTION, {"profile": "paper", "out": tmp_path, "corpus": "sample", "layers": 2})
    labels = study.load("corpus").label.to_numpy()
    assert study.settings.layers == 2
    assert set(stand_ins(study, Result(labels, labels))) == {"corpus=sample (model-written)", "layers=2"}


def test_an_unknown_metric_is_an_error(study):
    with pytest.raises(InputError, match="Unknown metric 'acuracy'"):
        study.recorder.measure("table-2", "SVC, N=3", "acuracy", "published", 80)


TOY_PAPER = """name = "toy"
title = "A toy paper"
citation = "Nobody's paper"

[parameters.toy_corpus]
meaning = "The corpus."
type = "name"
role = "corpus"
{corpus}

[parameters.toy_n]
meaning = "The longest n-gram."
type = "integer"
sets = ["NgramTfidf.max_n"]
{n}
"""
TOY_HEADLINES = """[[headline]]
claim = "Longer n-grams help"
measure = ["table-1", "n-grams over words", "gain"]
notebooks = ["01_ngrams"]
"""
TOY_SECTION = """
from arasent.evaluation.results import evaluate
from arasent.evaluation.splits import make_split
from arasent.experiments.study import BaseStudy as Study
from arasent.models.classical import ngram_model

study = Study("7_toy/01_ngrams")
split = make_split(study.load("toy_corpus"), "published")
words, ngrams = (evaluate(ngram_model("linear_svc", n), split) for n in (1, study.settings.toy_n))
study.recorder.score("table-1", "n-grams", ngrams)
study.recorder.gain("table-1", "n-grams over words", words, ngrams)
study.recorder.finish()
"""


def test_a_sixth_paper_is_a_new_folder_and_nothing_else(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "toolkit", "*.ipynb")
    shutil.copytree(ROOT / "arasent", tmp_path / "arasent", ignore=ignored)
    shutil.copytree(notebooks_dir(), tmp_path / "nbs", ignore=ignored)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (folder := tmp_path / "nbs/7_toy").mkdir()
    corpus, n = ("\n".join(f"{profile} = {value}" for profile in profiles()) for value in ('"sample"', 2))
    (folder / "paper.toml").write_text(TOY_PAPER.format(corpus=corpus, n=n))
    (folder / "headlines.toml").write_text(TOY_HEADLINES)
    (folder / "claims.csv").write_text("item,row,metric,claimed,notebook,note\ntable-1,n-grams,accuracy,5,01_ngrams,\n")
    notebook = nbformat.read(write_notebook(folder / "01_ngrams.ipynb", 'profile = "demo"', TOY_SECTION), 4)
    notebook.cells.insert(0, nbformat.read(notebooks_dir() / "index.ipynb", 4).cells[0])
    nbformat.write(notebook, folder / "01_ngrams.ipynb")

    command = [sys.executable, "-m", "arasent", "reproduce", "--only", "7_toy", "-p", "toy_n", "3", "--out", "run"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)
    claim = pd.read_csv(tmp_path / "run/scorecard.csv").query("paper == 'toy'").iloc[0]
    assert (claim.claimed, claim.verdict, claim.stand_ins) == (5, "stand-in", "toy_n=3")
    headline = pd.read_csv(tmp_path / "run/headlines.csv").query("paper == 'toy'").iloc[0]
    assert headline.low <= headline.measured <= headline.high and headline.notebook == "7_toy/01_ngrams"
    assert "A toy paper" in (tmp_path / "run/report.html").read_text("utf-8")
