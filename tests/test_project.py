"""The export is fresh, and an installed copy works away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import nbformat
import pytest

from arasent.core.notebooks import read_notebook
from arasent.report.papers import section_names

ROOT = Path(__file__).parents[1]
TFIDF = "nbs/1_siarasent/04_tfidf.ipynb"


@pytest.fixture
def checkout(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", "report.html", "notebooks")
    for name in ("nbs", "arasent", "tools", "outputs/cpu"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name, ignore=ignored)
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "checkout")
    return tmp_path / "checkout"


def modules(root):
    return {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in (root / "arasent").rglob("*.py")}


def python(checkout, *arguments):
    "Run Python on the copy's package, from a folder of notebooks."
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    folder = checkout / "nbs/1_siarasent"
    return subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)


def replace(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_the_export_is_fresh(checkout):
    done = python(checkout, "-m", "arasent", "export")
    assert done.returncode == 0, done.stderr
    fresh, committed = modules(checkout), modules(ROOT)
    stale = sorted(name for name in fresh | committed if fresh.get(name) != committed.get(name))
    assert not stale, "run `make export`"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [("def term_frequency((", "SyntaxError|line 1"), ("@misspelt\\ndef term_frequency(", "misspelt")],
)
def test_a_failed_export_names_the_cell_and_changes_nothing(checkout, mistake, message):
    replace(checkout / TFIDF, "def term_frequency(", mistake)
    number = next(n for n, code in read_notebook(checkout / TFIDF).exports.items() if "def term_frequency" in code)
    done = python(checkout, "-m", "arasent", "export")
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert f"04_tfidf.ipynb, cell {number} " in done.stderr and re.search(message, done.stderr)
    assert modules(checkout) == modules(ROOT)


def test_an_export_takes_an_edit_and_leaves_a_students_notebooks_alone(checkout):
    copy = (checkout / TFIDF).read_text("utf-8").replace("def term_frequency(", "def broken((")
    empty = nbformat.writes(nbformat.v4.new_notebook())
    failing = nbformat.writes(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("#| export\n1 / 0")]))
    theirs = {
        "Untitled.ipynb": empty,
        "notes.ipynb": failing,
        "mine/01_try.ipynb": copy,
        "4_graph/Untitled1.ipynb": "{",
    }
    theirs |= {"4_graph/90_empty.ipynb": empty, "toolkit/core/90_blank.ipynb": "", "4_graph/91_mine.ipynb": failing}
    for name in ("04_tfidf-Copy1", "04_tfidf copy", "04_tfidf_mine", "90_renamed", ".ipynb_checkpoints/04_tfidf"):
        theirs[f"1_siarasent/{name}.ipynb"] = copy
    for name, text in theirs.items():
        (checkout / "nbs" / name).parent.mkdir(exist_ok=True)
        (checkout / "nbs" / name).write_text(text, "utf-8")
    replace(checkout / TFIDF, "def term_frequency(", "EDITED = 1\\ndef term_frequency(")
    (checkout / "arasent/gone.py").touch()

    assert "Files changed: 2." in python(checkout, "-m", "arasent", "export").stdout
    assert "EDITED = 1" in modules(checkout)["arasent/features/tfidf.py"]
    assert modules(checkout).keys() == modules(ROOT).keys()
    assert python(checkout, checkout / "tools/colab_cell.py").returncode == 0
    assert all((checkout / "nbs" / name).read_text("utf-8") == text for name, text in theirs.items())
    listed = python(checkout, "-c", f"import {section_names.__module__} as runs; print(runs.section_names())")
    assert listed.stdout.strip() == str(section_names())
    assert python(checkout, checkout / "tools/run_notebooks.py", checkout / "nbs/notes.ipynb").returncode == 0


def test_a_failing_notebook_of_ours_fails_the_tests(checkout):
    path = checkout / "nbs/toolkit/core/02_errors.ipynb"
    assert "Success" in python(checkout, checkout / "tools/run_notebooks.py", path).stdout
    replace(path, "no_such_library", "json")
    assert python(checkout, checkout / "tools/run_notebooks.py", path).returncode == 1


def test_one_command_sets_the_address_from_the_remote(checkout):
    for step in ("init -q", "remote add origin https://name:hunter2@example.org/us/arasent.git"):
        subprocess.run(["git", *step.split()], cwd=checkout, check=True)
    done = python(checkout, checkout / "tools/colab_cell.py", "--address")
    assert "git+https://example.org/us/arasent'" in read_notebook(checkout / TFIDF).code[1]
    written = done.stdout + (checkout / "pyproject.toml").read_text("utf-8") + (checkout / TFIDF).read_text("utf-8")
    assert 'Repository = "https://example.org/us/arasent"\n' in written and "hunter2" not in written


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_away_from_the_checkout(checkout, tmp_path, source):
    "The new environment has arasent alone, and borrows the libraries of this one."
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, checkout], check=True)
        address = next(tmp_path.glob("arasent-*.whl")).as_uri()
    else:
        for step in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.invalid commit -qm test"):
            subprocess.run(["git", *step.split()], cwd=checkout, check=True)
        address = f"git+{checkout.as_uri()}"
    subprocess.run([*pip, "install", *offline, "--target", tmp_path / "site", address], check=True)
    (tmp_path / "new.txt").write_text("الخدمة ممتازة", "utf-8")
    script = f"""
import arasent.core.folders as folders
from arasent.cli import main
from arasent.core.errors import install_command
from arasent.experiments.studies.siarasent import Study
assert folders.checkout_dir() is None and "arasent[neural] @ {address}" in install_command("neural")
assert main("predict new.txt -o new.csv".split()) == main(["report"]) == main("reproduce --only 03_emojis".split()) == 0
study = Study("1_siarasent/06_classifiers", {{}})
assert "Linear SVC" in study.recorded("table-2") and "agrees" in study.findings()
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert "positive" in (tmp_path / "new.csv").read_text("utf-8") and (tmp_path / "outputs/demo/report.html").is_file()
    assert (tmp_path / "report.html").read_text("utf-8").count("<img") > 30


def test_the_base_install_has_no_torch():
    base = [one for one in metadata.requires("arasent") if "extra ==" not in one]
    assert len(base) > 10 and not re.search("torch|transformers|jupyter|dask|onnx", " ".join(base))
