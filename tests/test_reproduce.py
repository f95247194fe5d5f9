"""The runner, papermill's parameters, and the committed results."""

import json
import re
from itertools import product

import pandas as pd
import papermill
import pytest

from arasent import ArasentError, InputError
from arasent.cli import main
from arasent.core.folders import asset, notebooks_dir, recorded_dir
from arasent.experiments.folders import output_folder
from arasent.experiments.studies import beyond, ensembles, graph
from arasent.experiments.studies.siarasent import Study
from arasent.models.graph.classifier import GraphClassifier
from arasent.models.voting import VotingEnsemble
from arasent.report.checking import check_run
from arasent.report.papers import papers, section_names
from arasent.report.records import read_records

CLASSIFIERS = notebooks_dir() / "1_siarasent/06_classifiers.ipynb"


def test_parameters_take_effect_through_plain_papermill(tmp_path):
    parameters = {"ns": "[2,7]", "classifiers": "sgd", "protocols": "clean", "out": str(tmp_path / "run")}
    papermill.execute_notebook(CLASSIFIERS, tmp_path / "out.ipynb", parameters, progress_bar=False)
    table = pd.read_csv(tmp_path / "run/siarasent/tables/table-2.csv")
    assert list(table) == ["protocol", "classifier", "N=2", "N=7", "source"]
    assert table[["protocol", "classifier"]].to_numpy().tolist() == [["clean", "SGD"]]
    run = json.loads((tmp_path / "run/run.json").read_text())
    assert run["overrides"]["ns"] == [2, 7] and not run["complete"]


def test_a_mistyped_papermill_parameter_stops_the_notebook(tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match="Unknown parameter 'classifier'"):
        papermill.execute_notebook(CLASSIFIERS, tmp_path / "out.ipynb", {"classifier": "sgd"}, progress_bar=False)


def test_a_failed_section_lets_the_others_finish_on_a_users_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ARASENT_DATA", str(tmp_path / "no-data"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.tsv").write_text(asset("sample.tsv").read_text("utf-8").replace("neutral", "=<b>_$x"), "utf-8")
    overrides = ["-p", "corpus", "mine.tsv", "-p", "second_corpus", "hussien-2016"]
    assert main(["reproduce", "--only", "related,03_emojis", *overrides, "--out", "run"]) == 1
    assert "16_related_work: failed. hussien-2016 needs a manual download" in capsys.readouterr().err
    tables = {path.suffix: path.read_text("utf-8") for path in (tmp_path / "run/siarasent/tables").iterdir()}
    assert "'=<b>" in tables[".csv"] and r"=\<b\>\_\$x" in tables[".md"] and r"\textgreater{}\_\$x" in tables[".tex"]
    assert "=&lt;b&gt;" in (page := (tmp_path / "run/report.html").read_text("utf-8")) and "partial run" in page
    card = pd.read_csv(tmp_path / "run/scorecard.csv")
    assert card.published.isna().all() and card.dropna(subset="clean").stand_ins.tolist() == ["corpus=mine.tsv"]


def test_only_the_plain_cpu_profile_can_write_the_committed_results():
    assert output_folder("cpu", {}, None, whole=True) == recorded_dir()
    assert recorded_dir() not in (output_folder("cpu", {}, None), output_folder("cpu", {"seed": 1}, None, whole=True))
    for profile, overrides in (("demo", {}), ("cpu", {"rows": 100})):
        with pytest.raises(InputError, match="other settings"):
            output_folder(profile, overrides, recorded_dir())


def test_a_rerun_replaces_a_sections_files_and_refuses_other_settings(tmp_path):
    for name in ("first", "second"):
        section = Study("1_siarasent/01_dataset", {"out": tmp_path}).recorder
        section.table(name, pd.DataFrame({"x": [1]}), "A table")
        section.finish()
    assert {path.stem for path in tmp_path.glob("siarasent/tables/*")} == {"second"}
    with pytest.raises(InputError, match="other settings"):
        Study("1_siarasent/01_dataset", {"out": tmp_path, "seed": 1})


def test_the_paper_profiles_neural_rows_run_with_a_tiny_encoder(tmp_path, tiny_encoder):
    small = {"corpus": "sample", "rows": 80, "grid_folds": 2, "learning_rates": [1e-9, 1e-2], "batch_sizes": [8]}
    encoders = {"encoder": tiny_encoder, "marbert": tiny_encoder, "ensemble": [tiny_encoder, f"{tiny_encoder}/"]}
    small |= {"learning_rate": "grid", "batch_size": "grid", "epochs": "grid"}
    study = Study("1_siarasent/18_summary", {"profile": "paper", "out": tmp_path, **small, **encoders})
    means = study.grid("clean").query("epochs > 1").groupby(["learning_rate", "epochs"]).validation_accuracy.mean()
    chosen = study.fine_tuned("clean", "tweet")
    assert means[chosen.learning_rate, chosen.epochs] == means.max() and chosen.layers is None
    marbert, ensemble = study.externals("table-9", "clean").values()
    assert marbert.predicted.tolist() == ensemble.predicted.tolist() and len(marbert.predicted) > 10


def test_the_other_papers_run_under_the_paper_profile_with_small_models(tmp_path, tiny_encoder, tiny_chat_model):
    (tmp_path / "words.vec").write_text("2 2\nالخدمة 1 0\nجدا 0 1\n", "utf-8")
    small = {"corpus": "sample", "rows": 60, "word_lexicons": "sample", "language_model": tiny_chat_model}
    small |= dict.fromkeys(("encoder", "multilingual_encoder", "contextual_encoder"), tiny_encoder)
    small |= dict.fromkeys(("word_vectors", "fasttext"), str(tmp_path / "words.vec"))
    given = {"profile": "paper", "out": tmp_path / "run", **small}
    panel = ensembles.Study("2_ensembles/07_repeats", given).panel(
        VotingEnsemble(), "word vectors", "artwitter", "clean"
    )
    assert len(panel.results) == 18
    graph_study = graph.Study("4_graph/04_hybrid", given)
    (result,) = graph_study.results(graph_study.configure(GraphClassifier(head="batch")), "published")
    assert len(result.history) == 50 and result.history[-1]["learning_rate"] < result.history[0]["learning_rate"]


def test_the_committed_run_is_whole_and_answers_every_claim():
    run = json.loads((recorded_dir() / "run.json").read_text())
    assert run["complete"] and list(run["sections"]) == section_names()
    card = pd.read_csv(recorded_dir() / "scorecard.csv").set_index(["paper", "item", "row", "metric"])
    claimed = {(paper.name, *key): claim.claimed for paper in papers() for key, claim in paper.claims.items()}
    assert card.index.is_unique and card.claimed.dropna().to_dict() == claimed
    assert set(card[card.verdict == "not-run"].index.get_level_values("row")) == {
        "network, two classes",
        "MARBERT",
        "Ensemble",
        "two annotators",
        "annotators",
        "Gemini-1.5-pro, zero-shot, guidelines",
        "GPT-4o, fine-tuned, cues",
        "hybrid over Self-loops only",
    }
    card = card.loc["siarasent"]
    items = set(card.index.get_level_values("item"))
    assert {f"table-{n}" for n in range(1, 10)} | {f"figure-{n}" for n in range(1, 9)} <= items
    classical = card.query("item in ('table-2', 'table-3')")
    assert (
        len(classical) == 80
        and classical.stand_ins.isna().all()
        and classical.filter(regex="_low|_high").notna().all(axis=None)
    )


@pytest.mark.parametrize(
    ("paper", "tables", "figures"),
    [
        ("ensembles", range(1, 10), [1]),
        ("long_tweets", range(2, 6), range(1, 10)),
        ("graph", [1, 2], range(1, 8)),
        ("code_switching", range(1, 5), [1, 2]),
    ],
)
def test_the_committed_run_has_each_papers_tables_and_figures(paper, tables, figures):
    names = {path.name for path in (recorded_dir() / paper).glob("*/*")}
    assert {f"table-{n}.csv" for n in tables} | {f"figure-{n}.png" for n in figures} <= names


def test_a_fresh_run_of_one_real_section_agrees_with_the_recorded_one(real, tmp_path, empty_cache, capsys):
    real("astc")
    assert main(["reproduce", "--check", "--only", "07_tuning", "--out", str(tmp_path / "run")]) == 0
    assert "All 16 numbers agree" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda record: record["measures"][0].update(value=[20, 19, 21]), "is 20, and was"),
        (lambda record: record["measures"].pop(), "in only one run"),
        (lambda record: record["data"].update(astc="other"), "other data"),
    ],
)
def test_the_check_fails_on_a_changed_number_or_corpus(tmp_path, damage, message):
    record = read_records(recorded_dir())["1_siarasent/07_tuning"]
    damage(record)
    (tmp_path / "sections").mkdir()
    (tmp_path / "sections/one.json").write_text(json.dumps(record))
    with pytest.raises(ArasentError, match=message):
        check_run(tmp_path, recorded_dir(), [record["section"]])


def test_the_leaderboard_has_every_model_on_every_corpus():
    board = pd.read_csv(recorded_dir() / "leaderboard.csv")
    assert list(board) == ["model", "corpus", "metric", "score", "ci_low", "ci_high", "texts_per_second"]
    study = beyond.Study("6_beyond/14_leaderboard", {"profile": "cpu"})
    titles = {study.contender_title(name) for name in beyond.PAPER_KINDS}
    assert {"ARABERT4TWC (stand-in)", "SiAraSent SVC"} < titles
    assert titles | {"best", "bundled", "light", "n-grams + LinearSVC", "fastText"} <= set(board.model)
    expected = product(set(board.model), study.settings.leaderboard)
    assert sorted(zip(board.model, board.corpus, strict=True)) == sorted(expected)
    assert board.eval("ci_low < score < ci_high and texts_per_second > 0").all()


def test_the_committed_results_hold_no_arabic_text():
    files = [path for pattern in ("*.csv", "*/*.json", "*/tables/*") for path in recorded_dir().glob(pattern)]
    assert files and not [path.name for path in files if re.search("[ء-ي]", path.read_text("utf-8"))]
