"""Real kills, a full disk, two runs at once, and hostile input: nothing half-written is ever read."""

import hashlib
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import arasent
from arasent.cli import main
from arasent.core.cache import cached, cached_items
from arasent.data import registry
from arasent.data.texts import MAX_TEXT_CHARACTERS
from arasent.evaluation.results import evaluate_all
from arasent.evaluation.splits import make_split
from arasent.models.classical import ngram_model

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
PRELUDE = """
import os, resource, signal, sys
from arasent.cli import main
def die(*_): os.kill(os.getpid(), signal.SIGKILL)
sys.dont_write_bytecode = True  # on a full disk Python would cache half a module
def fill_disk(): resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
"""


def start(script):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + script], stderr=subprocess.PIPE, text=True)


def run(script, timeout=300):
    with start(script) as process:
        try:
            said = process.communicate(timeout=timeout)[1]
        finally:
            process.kill()
    return process.returncode, said


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, empty_cache, sample):
    monkeypatch.chdir(tmp_path)
    sample.to_csv("in.csv")


def leftovers():
    return list(Path().rglob(".arasent-*"))


def test_a_kill_during_a_download(tmp_path, monkeypatch):
    content, halfway, killed = os.urandom(400_000), threading.Event(), threading.Event()

    class Stalling(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content if killed.is_set() else content[:200_000])
            halfway.set()
            killed.wait(60)

    with ThreadingHTTPServer(("127.0.0.1", 0), Stalling) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("ARASENT_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        fetch = f"""
from arasent.data import registry
registry.HOST = "http://127.0.0.1:{server.server_port}"
files = {{"x.bin": "{hashlib.sha256(content).hexdigest()}"}}
registry.resources()["x"] = registry.Resource("x", "corpus", "X", "Us", "MIT", "r", "c", files=files)
registry.fetch("x")"""
        with start(fetch) as process:
            assert halfway.wait(60)
            process.kill()
        assert not (tmp_path / "data/x/x.bin").exists()
        killed.set()
        assert run(fetch)[0] == 0
        server.shutdown()
    assert (registry.data_dir() / "x/x.bin").read_bytes() == content


def test_a_kill_during_a_cache_write():
    script = """
from arasent.core.cache import cached
class Fatal: __reduce__ = die
cached("results", "key", lambda: [os.urandom(10**6), Fatal()])"""
    assert run(script)[0] == -signal.SIGKILL and leftovers()
    assert cached("results", "key", lambda: "whole") == "whole" and not leftovers()


def test_a_kill_during_an_epoch(tiny_encoder):
    fit = f"""
import itertools, numpy, arasent
from arasent.neural import checkpoints, learner
from arasent.models.encoder.fine_tuned import FineTunedClassifier
checkpoints.CHECKPOINT_SECONDS, step, count = 0, learner.Learner.step, itertools.count(1)
def counted(*given):
    print(number := next(count), file=sys.stderr)
    return die() if number == FATAL else step(*given)
learner.Learner.step, rows = counted, arasent.load_corpus("sample")[:160]
model = FineTunedClassifier({tiny_encoder!r}, learning_rate=1e-3, epochs=2, decay=True).fit(rows.text, rows.label)
numpy.save(NAME, model.predict_proba(rows.text))"""
    assert run("FATAL, NAME = 0, 'whole'" + fit)[1].split()[-1] == "12"
    assert run("FATAL, NAME = 8, 'never'" + fit)[0] == -signal.SIGKILL
    assert run("FATAL, NAME = 0, 'resumed'" + fit)[1].split()[-1] == "5"
    assert (np.load("resumed.npy") == np.load("whole.npy")).all()


def test_a_kill_during_an_output_write(sample):
    pd.concat([sample] * 10).to_csv("in.csv")  # three parts overflow the file's buffer
    assert main(["predict", "in.csv", "-o", "expected.csv"]) == 0
    Path("out.csv").write_text("earlier")
    script = """
from arasent import labelling
from arasent.data import texts
texts.PART_ROWS, label, calls = 1000, labelling.label_part, iter(range(99))
labelling.label_part = lambda *given: die() if next(calls) == 4 else label(*given)
main(["predict", "in.csv", "-o", "out.csv"])"""
    assert run(script)[0] == -signal.SIGKILL and Path("out.csv").read_text() == "earlier"
    assert next(leftovers()[0].iterdir()).stat().st_size > 10_000
    assert main(["predict", "in.csv", "-o", "out.csv"]) == 0
    assert Path("out.csv").read_bytes() == Path("expected.csv").read_bytes() and not leftovers()


@pytest.mark.parametrize(
    "command", [*(f"predict in.csv -o out.{x}" for x in ("csv", "xlsx", "parquet")), "train in.csv -o out"]
)
def test_a_full_disk_is_one_line_and_leaves_nothing(command):
    status, said = run(f"fill_disk(); sys.exit(main({command.split()}))")
    read, message = [line for line in said.splitlines() if not line.startswith(("Trial fit", "Fitting on"))]
    assert status == 1 and read.startswith("Read ") and "annot write out" in message
    assert not list(Path().glob("out*")) and not leftovers()
    assert main(command.split()) == 0


def test_a_full_disk_does_not_spoil_the_cache():
    script = """
from arasent.core.cache import cached, cached_items
fill_disk()
for write in (lambda: cached("k", 1, lambda: "x" * 10**5), lambda: cached_items(1, ["a"], lambda _: ["x" * 10**5])):
    try: write()
    except OSError: print("refused", file=sys.stderr)"""
    assert run(script) == (0, "refused\nrefused\n")
    assert cached("k", 1, lambda: "y") == cached_items(1, ["a"], lambda _: ["y"])[0] == "y"


def tables(folder):
    "A run's tables, without those of timings."
    found = {path.name: path.read_text("utf-8") for path in Path(folder).glob("*/tables/*.csv")}
    return {name: text for name, text in found.items() if "econds" not in text and name != "table-4.csv"}


def test_runs_that_share_a_cache_or_start_cold_agree_and_a_rerun_refits_nothing(empty_cache, tiny_encoder, monkeypatch):
    command = ["reproduce", "--only", "06_classifiers,04_learning_rates", "-p", "encoder", tiny_encoder]
    command += ["-p", "long_learning_rates", "1e-4"]
    command += ["-p", "ns", "1", "-p", "classifiers", "sgd,svc", "-p", "protocols", "clean", "--out"]
    rivals = [start(f"sys.exit(main({[*command, name]}))") for name in "ab"]
    assert [(one.communicate(), one.returncode)[1] for one in rivals] == [0, 0]
    stored = {path: path.stat().st_mtime_ns for path in empty_cache.rglob("*.pickle")}
    assert main([*command, "a"]) == 0
    assert len(stored) > 5 and stored == {path: path.stat().st_mtime_ns for path in empty_cache.rglob("*.pickle")}
    monkeypatch.setenv("ARASENT_CACHE", "cold")
    assert main([*command, "c"]) == 0
    assert len(tables("a")) > 3 and tables("a") == tables("b") == tables("c")


def test_an_edit_refits_only_what_it_touches(sample, empty_cache):
    edit = """
from arasent.core.fingerprints import SOURCES
SOURCES["arasent.models.solvers.kernel_svm"] = SOURCES["arasent.models.solvers.kernel_svm"].replace("512", "400")
import arasent
from arasent.evaluation.results import evaluate_all
from arasent.evaluation.splits import make_split
from arasent.models.classical import ngram_model
evaluate_all((ngram_model(name), make_split(arasent.load_corpus("sample"))) for name in ("sgd", "knn", "svc"))"""
    evaluate_all((ngram_model(name), make_split(sample)) for name in ("sgd", "knn", "svc"))
    assert run(edit)[0] == 0 and len(list(empty_cache.glob("results/*.pickle"))) == 4


def test_no_repeated_pattern_takes_quadratic_time():
    "At this length a quadratic step would take many times the whole limit."
    script = f"""
from contextlib import suppress
from pathlib import Path
import arasent, pandas
from arasent.data.columns import text_column
from arasent.data.writing import write_table
from arasent.text.cleaning import STEPS
for unit in ["\\u0651\\u064e\\u064b", "\\u0f73", "😍\\u200d", "@", "#ا_", "لا ", " ", '"', ',"', "[", "\\\\u"]:
    text = unit * ({MAX_TEXT_CHARACTERS} // 2 // len(unit))
    for step in STEPS.values():
        step(text)
    for name in ("x.csv", "x.jsonl"):
        Path(name).write_text(text + "x", "utf-8")
        with suppress(arasent.InputError):
            text_column(arasent.read_table(name))
write_table(pandas.DataFrame({{"text": ["-" + "a" * 10**6]}}), "x.csv")
Path("x.jsonl").write_text("".join(f'{{{{"k{{n}}": 1}}}}\\n' for n in range(16_000)))
arasent.read_table("x.jsonl")"""
    assert "share almost none" in run(script, timeout=150)[1]


def test_a_table_wider_than_a_spreadsheet_is_refused():
    Path("wide.csv").write_text("text," * 20_000 + "text\n")
    with pytest.raises(arasent.InputError, match="limit of 16,384"):
        arasent.read_table("wide.csv")
