"""`make rehearsal`: the `gpu` profile through colab.ipynb, and the whole `paper` profile, on a CPU and offline.

Both run on Colab's versions of the libraries, with 150 rows of each corpus and few epochs. Each model is a tiny random
one under the real one's name, and `java` is a mock of Farasa. Corpora come from a server on loopback, which serves
those in your data folder. HARD and the manual downloads are small files of the right format, made from our sample.
"""

import hashlib
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pandas as pd
import papermill
import pytest
from gensim.models import Word2Vec
from huggingface_hub.constants import HF_HUB_CACHE
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from test_lexicons import save_translator
from test_morphology import ENTRIES, write_dictionary

from arasent.core.folders import notebooks_dir
from arasent.data.registry import downloads, fetch, resources
from arasent.experiments.plan import headline_sections
from arasent.experiments.settings import as_list
from arasent.report.papers import papers
from arasent.report.parameters import parameters_of, resolve
from arasent.report.records import read_records

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks and POSIX signals")

ROOT = Path(__file__).parents[1]
PINS = Path(os.environ.get("COLAB_PINS", ROOT / ".venv/colab"))
STAND_INS = Path(__file__).parent / "colab"


def small_options():
    "Arguments for 150 rows, and for no more epochs, seeds, folds or steps of a search than `demo` has."
    small = {"rows": 150}
    for paper in papers():
        for name, parameter in parameters_of(paper).items():
            demo, gpu = parameter.values["demo"], parameter.values["gpu"]
            if type(demo) is type(gpu) is int and demo < gpu:
                small[name] = demo
    return [part for name, value in small.items() for part in ("-p", name, str(value))]


def made_up_hard(sample):
    "A zip like HARD's, whose reviews open with the word for their rating."
    lines = ["no\tHotel name\trating\tuser type\troom type\tnights\treview"]
    for number, row in enumerate(sample[sample.label != "neutral"].itertuples()):
        stars, word = (5, "استثنائي") if row.label == "positive" else (2, "ضعيف")
        lines.append(f"{number}\tفندق\t{stars}\tزوج\tغرفة\tليلة\t{word}. {row.text}")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("balanced-reviews.txt", "\n".join(lines).encode("utf-16"))
    return content.getvalue()


@pytest.fixture
def corpus_server(monkeypatch, sample):
    "Serves the corpora. It is also the proxy for every other address, which it refuses. Yields the paths asked for."
    for name, resource in resources().items():
        if resource.repository and not resource.present and name != "hard":
            fetch(name)
    files = {urlsplit(one.url).path: one.target for resource in resources().values() for one in downloads(resource)}
    hard, asked = made_up_hard(sample), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path.endswith("balanced-reviews.zip"):
                content = hard
            elif self.path in files and files[self.path].is_file():
                content = files[self.path].read_bytes()
            else:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("REHEARSAL_HOST", address)
        monkeypatch.setenv("REHEARSAL_HARD", hashlib.sha256(hard).hexdigest())
        for name, value in {"http_proxy": address, "https_proxy": address, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        threading.Thread(target=server.serve_forever).start()
        yield asked
        server.shutdown()


def fill_hub(folder, encoder, others):
    "A cache of the hub, with a tiny model under each name that `gpu` or `paper` gives. `others` are not encoders."
    settings = [resolve(paper, profile, {}) for paper in papers() for profile in ("gpu", "paper")]
    for parameter, value in (pair for values in settings for pair in values.items()):
        for name in as_list(value):
            model = folder / f"models--{name}".replace("/", "--")
            if re.fullmatch(r"[\w.-]+/[\w.-]+", str(name)) and not model.exists():
                shutil.copytree(others.get(parameter, encoder), model / "snapshots" / ("0" * 40))
                (model / "refs").mkdir()
                (model / "refs/main").write_text("0" * 40)
    for model in Path(HF_HUB_CACHE).glob("models--sentence-transformers--*"):  # for the notebooks' small examples
        if not (folder / model.name).exists():
            (folder / model.name).symlink_to(model)


def install_farasa(folder):
    "The real farasapy, with empty archives, so that it downloads none."
    shutil.copytree(PINS / "farasa", folder / "farasa")
    (folder / "farasa/farasa_bin/lib").mkdir(parents=True)
    for jar in ("FarasaNERJar", "FarasaPOSJar", "FarasaDiacritizeJar", "lib/FarasaSegmenterJar"):
        (folder / f"farasa/farasa_bin/{jar}.jar").touch()


@pytest.fixture
def machine(tmp_path, monkeypatch, corpus_server, tiny_encoder, tiny_chat_model):
    "The home folder of a machine that has no corpus and an empty cache."
    assert (PINS / "farasa").is_dir(), "run `make rehearsal`"
    others = {"language_model": tiny_chat_model, "translator": save_translator(tmp_path / "translator", "</s>")}
    fill_hub(tmp_path / "hub", tiny_encoder, others)
    install_farasa(tmp_path / "site")
    environment = {
        "HOME": tmp_path,
        "ARASENT_DATA": tmp_path / "local/data",
        "ARASENT_CACHE": tmp_path / "local/cache",
        "HF_HUB_CACHE": tmp_path / "hub",
        "HF_HUB_OFFLINE": 1,
        "PIP_NO_INDEX": 1,
        "PATH": os.pathsep.join(map(str, [STAND_INS / "bin", Path(sys.executable).parent, os.environ["PATH"]])),
        "PYTHONPATH": os.pathsep.join(map(str, [STAND_INS, tmp_path / "site", PINS, ROOT])),
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    return tmp_path


def run_all(drive, stop_when=None):
    "Run colab.ipynb in a stand-in for Colab's kernel, and return what it shows. `stop_when` presses the stop button."
    manager, finished = AsyncKernelManager(), threading.Event()

    def watch():
        while stop_when and not finished.wait(0.5):
            if stop_when():
                return manager.provisioner.process.send_signal(signal.SIGINT)

    threading.Thread(target=watch).start()
    parameters, executed = {"drive": str(drive), "options": small_options()}, drive.with_name("colab.ipynb")
    try:
        papermill.execute_notebook(
            notebooks_dir() / "colab.ipynb", executed, parameters, progress_bar=False, km=manager
        )
    finally:
        finished.set()
        run_sync(manager.shutdown_kernel)(now=True)
    outputs = [output for cell in nbformat.read(executed, 4).cells for output in cell.get("outputs", [])]
    print("".join(output.get("text", "") for output in outputs))
    return "".join(output.get("text") or output["data"]["text/html"] for output in outputs)


def test_run_all_on_colab_gives_every_headline_across_a_disconnect(machine, corpus_server, monkeypatch):
    (machine / ".ipython/profile_default").mkdir(parents=True)
    shutil.copy(STAND_INS / "ipython_config.py", machine / ".ipython/profile_default")
    drive = machine / "drive"
    results = drive / "MyDrive/arasent/gpu"

    shown = run_all(drive, stop_when=lambda: len(list(results.glob("sections/*.json"))) >= 3)
    reached, claims = map(int, re.search(r"(\d+) of (\d+) headline claims have a verdict", shown).groups())
    assert "Stopped." in shown and 0 < reached < claims and shown.count("<tr>") == reached + 1
    assert "An estimate" in shown and "lacks" not in shown

    shutil.rmtree(machine / "local")  # another machine
    shown = run_all(drive)
    assert shown.count("finished earlier") >= 2 and "failed" not in shown
    headlines = pd.read_csv(results / "headlines.csv").fillna({"stand_ins": ""})
    assert len(headlines) == claims and "not-run" not in set(headlines.verdict)
    assert set(headlines.paper) == {paper.name for paper in papers() if paper.claims}
    assert not headlines.stand_ins.str.contains(r"encoder=|layers=|segment=").any()
    assert sorted(read_records(results)) == headline_sections()
    assert corpus_server and (machine / "farasa.log").read_text().count("\n") > 1
    assert {path.name for path in results.parent.iterdir()} == {"gpu", "backup"}
    assert list(results.parent.glob("backup/results/*.pickle"))


def fill_manual_downloads(folder, sample):
    for name in ("arabic-100k-reviews", "hussien-2016", "arwordvec", "fasttext-arabic"):
        (folder / name).mkdir(parents=True)
    for number, row in enumerate(sample.itertuples()):
        (folder / "sanad" / row.label).mkdir(parents=True, exist_ok=True)
        (folder / "sanad" / row.label / f"{number}.txt").write_text(" ".join([row.text] * 12), "utf-8")
    sample.replace({"neutral": "Mixed"}).to_csv(folder / "arabic-100k-reviews/reviews.tsv", sep="\t", index=False)
    sample[sample.label != "neutral"][["text", "label"]].to_csv(folder / "hussien-2016/tweets.csv", index=False)
    vectors = Word2Vec([text.split() for text in sample.text], vector_size=16, min_count=1, workers=1)
    vectors.save(str(folder / "arwordvec/vectors.model"))
    vectors.wv.save_word2vec_format(str(folder / "fasttext-arabic/cc.ar.300.vec"))


@pytest.mark.parametrize("paper", papers(), ids=lambda paper: paper.name)
def test_every_section_of_the_paper_profile_finishes(machine, sample, paper):
    fill_manual_downloads(machine / "local/data", sample)
    (machine / ".sinatools").mkdir()
    write_dictionary(machine / ".sinatools", ENTRIES)
    options = [*small_options(), "-p", "unlabelled_rows", "150", "--only", paper.folder.name, "--out", machine / "run"]
    subprocess.run([sys.executable, "-m", "arasent", "reproduce", "--profile", "paper", *options], check=True)
    assert sorted(read_records(machine / "run")) == paper.sections()
