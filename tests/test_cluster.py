"""The same results here, on local workers, and on a real Dask scheduler with two workers, one of which is killed."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from threading import Thread

import distributed
import pandas as pd
import pytest

import arasent
from arasent import MissingResourceError
from arasent.cli import main
from arasent.core import parallel
from arasent.evaluation.results import evaluate_all
from arasent.evaluation.splits import make_split
from arasent.models.classical import ngram_model


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    "The scheduler's address, and the workers. They have a cache of their own, as on another machine."
    folder, dask = tmp_path_factory.mktemp("cluster"), Path(sys.executable).with_name("dask")
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", folder / "scheduler.json"]
    options = {
        "env": os.environ | {"ARASENT_CACHE": str(folder / "cache")},
        "cwd": folder,
        "stderr": subprocess.DEVNULL,
    }
    processes = [subprocess.Popen([dask, "scheduler", "--port", "0", *common], **options)]
    processes += [subprocess.Popen([dask, "worker", "--nthreads", "1", "--no-nanny", *common], **options) for _ in "ab"]
    try:
        with distributed.Client(scheduler_file=folder / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:], folder / "cache"
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(autouse=True)
def no_scheduler_afterwards():
    yield
    parallel.set_scheduler(None)


def grid(sample):
    folds = make_split(sample).folds(4)
    return [(ngram_model(name, n), fold) for name in ("sgd", "svc") for n in (1, 2, 3) for fold in folds]


def predictions(sample, cache, monkeypatch):
    monkeypatch.setenv("ARASENT_CACHE", str(cache))
    return [result.predicted.tolist() for result in evaluate_all(grid(sample))]


def test_slow_tasks_move_to_local_workers_and_give_the_same(sample, tmp_path, monkeypatch):
    expected = predictions(sample, tmp_path / "here", monkeypatch)
    monkeypatch.setattr(parallel, "SLOW_SECONDS", 0)
    monkeypatch.setattr(parallel, "_WORKER_BYTES", 1)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert predictions(sample, tmp_path / "workers", monkeypatch) == expected
    assert set(parallel.map_tasks(lambda _: time.sleep(0.01) or os.getpid(), range(6))) > {os.getpid()}


def test_a_file_is_labelled_the_same_on_a_cluster(cluster, sample, tmp_path, monkeypatch):
    monkeypatch.setattr("arasent.data.texts.PART_ROWS", 20)
    monkeypatch.chdir(tmp_path)
    sample.to_csv("in.csv")
    assert main(["predict", "in.csv", "-o", "here.csv"]) == 0
    assert main(["predict", "in.csv", "-o", "there.csv", "--scheduler", cluster[0]]) == 0
    assert Path("here.csv").read_bytes() == Path("there.csv").read_bytes()
    pd.testing.assert_frame_equal(arasent.predict(sample.text, scheduler=cluster[0]), arasent.predict(sample.text))


def test_a_section_gives_the_same_tables_on_a_cluster(cluster, tmp_path, monkeypatch):
    small = ["reproduce", "--only", "06_classifiers", "-p", "ns", "1,2", "-p", "classifiers", "sgd,multinomial_nb"]
    for name, where in (("here", []), ("there", ["--scheduler", cluster[0]])):
        monkeypatch.setenv("ARASENT_CACHE", str(tmp_path / f"{name}-cache"))
        assert main([*small, "--out", str(tmp_path / name), *where]) == 0
    assert len({(tmp_path / name / "siarasent/tables/table-2.csv").read_bytes() for name in ("here", "there")}) == 1
    assert list(cluster[2].glob("results/*.pickle"))


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(parallel, "_code", lambda: "edited")
    with pytest.raises(MissingResourceError, match="another version"):
        list(parallel.map_tasks(abs, [1], cluster[0]))


def test_a_grid_survives_the_death_of_a_worker(cluster, sample, tmp_path, monkeypatch):
    address, workers, their_cache = cluster
    expected, finished = predictions(sample, tmp_path / "here", monkeypatch), []

    def done():
        return len(list(their_cache.glob("results/*.pickle")))

    def kill_midway(start):
        while done() < start + 3:
            time.sleep(0.002)
        workers[0].kill()
        finished.append(done() - start)

    (killer := Thread(target=kill_midway, args=[done()], daemon=True)).start()
    parallel.set_scheduler(address)
    assert predictions(sample, tmp_path / "there", monkeypatch) == expected
    killer.join(5)
    assert finished[0] < len(expected) and workers[0].wait(5)


def test_a_bad_address_is_one_line(sample, tmp_path, capsys):
    sample.to_csv(tmp_path / "in.csv")
    assert main(["predict", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv"), "--scheduler", "x://y"]) == 1
    assert "No Dask scheduler answers" in capsys.readouterr().err and not (tmp_path / "out.csv").exists()
