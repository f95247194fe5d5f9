"""What the docs and notebooks quote or show of the recorded run is what it holds now.

A figure is a number with decimals, or a count such as 1,951 (a round count such as 2,000 is none). Some number in
the sources of its passage must round to it. A passage is a notebook's cell, or the text under one heading of a page.
Its sources are:

- the recorded tables that it links to, and those that its notebook shows;
- its paper's headlines, claims and settings, or every paper's headlines on a page of no one paper;
- its notebook's code;
- whatever `quoted_sources.toml` adds for its page.
"""

import base64
import csv
import json
import re
import tomllib
from pathlib import Path

import pytest

from arasent.core.notebooks import project_notebooks
from arasent.report.papers import papers

ROOT = Path(__file__).parents[1]
RECORDED = ROOT / "outputs/cpu"
PAPERS = papers()
PAGES = [ROOT / "README.md", ROOT / "docs/findings.md", ROOT / "docs/model-card.md", *ROOT.glob("docs/papers/*.md")]
NOTEBOOKS = [one.path for one in project_notebooks() if "toolkit" not in one.path.relative_to(ROOT).parts]
LISTED = tomllib.loads((ROOT / "tests/quoted_sources.toml").read_text("utf-8"))

NUMBER = re.compile(r"(?<![\w.-])-?\d+(?:[,_]\d{3}(?!\d))*(?:\.\d+)?")
NOT_PROSE = re.compile(
    r"""```.*?``` | `[^`]*` | \$\$.*?\$\$ | \$[^$\n]*\$ | \]\([^)]*\)  # code, equations and addresses
    | (?:[Ss]ections?|Python)\s[\d.]+(?:(?:,\s|\sand\s|\sto\s)[\d.]+)*""",
    re.DOTALL | re.VERBOSE,
)


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def figures_in(prose):
    numbers = NUMBER.findall(NOT_PROSE.sub(" ", prose))
    return [number for number in numbers if "." in number or ("," in number and not number.endswith("00"))]


def missing_from(sources, prose):
    "The figures of some prose to which no number in the texts `sources` rounds."
    if not figures_in(prose):
        return []
    values = [float(number.replace(",", "")) for source in sources for number in NUMBER.findall(source)]
    missing = []
    for figure in figures_in(prose):
        half_a_step = 0.5001 * 10 ** -len(figure.partition(".")[2])
        if not any(abs(value - float(figure.replace(",", ""))) < half_a_step for value in values):
            missing.append(figure)
    return missing


def paper_of(path):
    for paper in PAPERS:
        if path.parent == paper.folder or path.stem.replace("-", "_") == paper.name:
            return paper
    return None


def csv_cells(path, paper=None):
    "The cells of a CSV file, or of its rows that start with a paper's name."
    rows = csv.reader(path.read_text("utf-8").splitlines())
    return [cell for row in rows if paper is None or row[0] == paper.name for cell in row]


def sources_of_paper(paper):
    sources = csv_cells(RECORDED / "headlines.csv", paper)
    if paper is not None:
        sources.append((paper.folder / "paper.toml").read_text("utf-8"))
        for path in paper.folder.glob("*.csv"):
            sources += csv_cells(path)
    return sources


def linked_tables(path, prose):
    targets = re.findall(r"\]\(([^)#]*(?:/tables/[^)#]+|benchmarks\.md))", prose)
    return [(path.parent / target).read_text("utf-8") for target in targets]


def cells_of(path):
    return json.loads(path.read_bytes())["cells"]


def shown_file(path, cell):
    "The recorded table or figure that a cell shows, if it shows one."
    match = re.fullmatch(r'study\.(recorded|recorded_figure)\("(.+)"\)', "".join(cell["source"]))
    if match is None:
        return None
    name = f"tables/{match[2]}.md" if match[1] == "recorded" else f"figures/{match[2]}.png"
    return RECORDED / paper_of(path).name / name


def unsupported_figures(path):
    sources = sources_of_paper(paper_of(path))
    sources += [(RECORDED / name).read_text("utf-8") for name in LISTED.get(name_of(path), {}).get("tables", [])]
    if path.suffix == ".md":
        passages = re.split(r"(?m)^#+ ", path.read_text("utf-8"))
    else:
        cells = cells_of(path)
        passages = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
        sources += ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        shown = [shown_file(path, cell) for cell in cells]
        sources += [file.read_text("utf-8") for file in shown if file and file.suffix == ".md"]
    return {figure for prose in passages for figure in missing_from(sources + linked_tables(path, prose), prose)}


def test_a_figure_that_is_off_by_a_digit_or_a_sign_is_caught():
    prose = "Section 4.2 has 80.8% (80.2 to 81.5), 1,951 texts and a lead of -0.5, by `v1.5` under Apache-2.0."
    assert missing_from(["| 80.84 (80.12 to 81.54) | 1951 | 0.5 |"], prose) == ["80.2", "-0.5"]


def test_every_quoted_figure_is_in_its_sources():
    found = {(name_of(path), figure) for path in PAGES + NOTEBOOKS for figure in unsupported_figures(path)}
    listed = {(name, figure) for name, entry in LISTED.items() for figure in entry.get("unrecorded", {})}
    problems = [f"{name}: mend {figure}, or link to the table that has it" for name, figure in found - listed]
    problems += [f"{name}: take {figure} out of quoted_sources.toml" for name, figure in listed - found]
    if problems:
        pytest.fail("\n".join(sorted(problems)), pytrace=False)


def shows(cell, file):
    data = cell["outputs"][0]["data"]
    if file.suffix == ".png":
        return base64.b64decode("".join(data["image/png"])) == file.read_bytes()
    return file.read_text("utf-8").strip() in "".join(data["text/markdown"])


def test_every_notebook_shows_the_recorded_files_as_they_are_now():
    problems = []
    for path in NOTEBOOKS:
        for cell in cells_of(path):
            file = shown_file(path, cell)
            if file and not (file.is_file() and shows(cell, file)):
                problems.append(f"{name_of(path)}: run it again, to show {name_of(file)}")
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)
