"""Every command and snippet of the README runs, as do those for users' own data."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from arasent.cli import main
from arasent.core.notebooks import project_notebooks
from arasent.data.registry import resources

ROOT = Path(__file__).parents[1]


def run_command(line, folder):
    "Run a command as written, but small: one section for a whole run, and no change to this environment."
    words = shlex.split(line.replace(".venv\\Scripts\\", "").replace("\\", "/"), comments=True)
    small = ["--only", "03_emojis", "--out", str(folder / "run")]
    match words:
        case ["arasent", "reproduce"]:
            assert main(["reproduce", *small]) == 0
        case ["arasent", *arguments]:
            assert main(arguments) == 0
        case ["make", *_] if not shutil.which("make"):
            pytest.skip("needs make")
        case ["make", "demo"]:
            subprocess.run([*words, f"ARGS={shlex.join(small)}"], cwd=ROOT, check=True)
        case ["make", "test"]:  # it is what runs this test
            subprocess.run(["make", "--dry-run", "lint"], cwd=ROOT, check=True)
            assert "make test" in (ROOT / ".github/workflows/test.yml").read_text()
        case ["make", "lab"]:  # it would serve until it is stopped
            planned = subprocess.run(["make", "--dry-run", "lab"], cwd=ROOT, check=True, capture_output=True, text=True)
            assert "jupyter lab" in planned.stdout
        case ["python", "tools/build_gensim.py"]:  # make ran it, or the word vectors' tests would fail
            assert "tools/build_gensim.py" in (ROOT / "Makefile").read_text()
        case ["py", version, "-m", "venv", name]:
            assert version == "-" + (ROOT / ".python-version").read_text().strip()
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / name], check=True)
        case ["pip", "install", *_]:
            subprocess.run(
                [sys.executable, "-m", *words, "--dry-run", "--no-index", "--no-build-isolation"], cwd=ROOT, check=True
            )
        case ["pytest"]:
            subprocess.run(
                [sys.executable, "-m", "pytest", "--collect-only", "tests/test_docs.py"], cwd=ROOT, check=True
            )
        case _:
            pytest.fail(f"no test runs {line!r}")


@pytest.mark.parametrize("page", ["README.md", "docs/your-own-data.md"])
def test_snippets_run(page, sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample[["text", "label"]].to_csv("reviews.csv", index=False)
    sample[["text"]].to_csv("new.csv", index=False)
    sample[["text"]].to_excel("reviews.xlsx", index=False)
    for language, code in re.findall(r"(?s)```(\w*)\n(.*?)```", (ROOT / page).read_text("utf-8")):
        if language == "python":
            exec(code, {})
        for line in code.splitlines() if language != "python" else ():
            run_command(line, tmp_path)
    assert (tmp_path / "labelled.xlsx").is_file()


def test_every_link_of_the_docs_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
        assert not [target for target in targets if not (page.parent / target).exists()], page.name


def test_every_resource_is_listed_with_its_licence():
    page = (ROOT / "docs/data.md").read_text("utf-8")
    assert all(f"`{one.name}` | {one.title} | {one.citation} | {one.licence} |" in page for one in resources().values())


def test_the_table_of_parameters_is_fresh():
    page = runpy.run_path(ROOT / "tools/parameter_docs.py")["parameters_page"]()
    assert (ROOT / "docs/parameters.md").read_text("utf-8") == page, "run `make export`"


def test_every_link_of_the_notebooks_leads_somewhere():
    for notebook in project_notebooks():
        cells = nbformat.read(notebook.path, 4).cells
        prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
        targets = re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)[)#]", prose)
        assert not [target for target in targets if not (notebook.path.parent / target).exists()], notebook.path


def test_the_table_of_benchmarks_is_fresh():
    overview = runpy.run_path(ROOT / "benchmarks/overview.py")
    table = overview["short_table"](overview["read_results"]())
    assert table in (ROOT / "docs/benchmarks.md").read_text("utf-8"), "run benchmarks/overview.py"


def test_the_sites_reference_lists_the_functions_and_their_results():
    page = runpy.run_path(ROOT / "tools/site/reference_pages.py")["python_page"]()
    assert "arasent.load_model" in page and "Comparison" in page
