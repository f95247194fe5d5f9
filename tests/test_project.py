"""The export is fresh, and the wheel works away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def checkout(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", "report.html", "notebooks")
    for name in ("nbs", "arasent", "outputs/cpu"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name, ignore=ignored)
    for name in ("settings.ini", "setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "checkout")
    return tmp_path / "checkout"


def modules(root):
    return {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in (root / "arasent").rglob("*.py")}


def test_the_export_is_fresh(checkout):
    shutil.rmtree(checkout / "arasent")
    subprocess.run([Path(sys.executable).with_name("nbdev_export")], cwd=checkout, check=True)
    fresh, committed = modules(checkout), modules(ROOT)
    stale = sorted(name for name in fresh | committed if fresh.get(name) != committed.get(name))
    assert not stale, "run `make export`"


def test_the_wheel_carries_notebooks_samples_and_recorded_results(checkout, tmp_path):
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "-w", tmp_path, checkout]
    subprocess.run(build, check=True)
    zipfile.ZipFile(next(tmp_path.glob("arasent-*.whl"))).extractall(tmp_path / "site")
    script = """
import arasent, arasent.core.folders as folders
from arasent.studies.siarasent import Study
study = Study("1_siarasent/06_classifiers", {})
assert folders.checkout_dir() is None and len(study.corpus) > 300
assert "Linear SVC" in study.recorded("table-2") and "agrees" in study.findings()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": "site"}, check=True)
