"""Build the site into _docs/html: the README, the guides, the notebooks, the reference and the recorded report.

The pages are gathered in a folder laid out like the repository, so that their links to each other hold.
"""

import os
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import nbformat
from notebook_pages import notebook_page
from reference_pages import commands_page, kinds_page, python_page
from sphinx.cmd.build import build_main

from arasent.core.folders import recorded_dir, write_bytes
from arasent.core.notebooks import project_notebooks
from arasent.report.findings import Run
from arasent.report.page import render_page
from arasent.report.papers import papers

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "_docs"
SOURCE, SITE = BUILD / "source", BUILD / "html"
LINK = re.compile(r"(?P<text>!?\[[^\[\]]*\])\((?P<target>[\w./-]+)\)")
EXHIBIT = re.compile(r"outputs/cpu/(?P<paper>\w+)/(tables|figures)/(?P<file>.+)")


def write(name: str, text: str) -> None:
    write_bytes(SOURCE / name, text.encode())


def relink(text: str, page: Path) -> str:
    "Point links to recorded tables and figures at the report, and bring along any other file that is linked."

    def follow(link: re.Match[str]) -> str:
        target = (page.parent / link["target"]).resolve()
        if not (target.is_file() and target.is_relative_to(ROOT)):
            return link[0]
        name = target.relative_to(ROOT).as_posix()
        exhibit = EXHIBIT.fullmatch(name)
        if exhibit and not link["text"].startswith("!"):
            report = Path(os.path.relpath(ROOT / "report.html", page.parent)).as_posix()
            anchor = f"{exhibit['paper']}-{re.sub(r'[.](md|tex)$', '.csv', exhibit['file'])}"
            return f"{link['text']}({report}#{anchor}){{.external}}"
        if target.suffix not in (".md", ".ipynb"):
            write_bytes(SOURCE / name, target.read_bytes())
        return link[0]

    return LINK.sub(follow, text)


def contents(pages: Iterable[str], *options: str) -> str:
    "A list of pages, whose order is that of the sidebar and of the next and previous links."
    return "\n".join(["\n```{toctree}", ":maxdepth: 1", ":titlesonly:", *options, *pages, "```\n"])


def gather_guides() -> list[str]:
    "Copy the Markdown pages, and return their names: first those of the README's table, in its order."
    _, _, table = (ROOT / "README.md").read_text("utf-8").partition("## Docs")
    listed = [ROOT / name for name in re.findall(r"\]\((docs/[^)#]+)\)", table)]
    pages = dict.fromkeys([*listed, *sorted(ROOT.glob("docs/**/*.md")), ROOT / "nbs/assets/README.md"])
    for page in [*pages, ROOT / "CHANGELOG.md"]:
        write(page.relative_to(ROOT).as_posix(), relink(page.read_text("utf-8"), page))
    return [page.relative_to(ROOT).as_posix() for page in pages]


def gather_notebooks() -> dict[str, list[str]]:
    "Copy the notebooks, and return the names of those in each folder."
    folders = defaultdict(list)
    for path in (notebook.path for notebook in project_notebooks()):
        notebook, name = notebook_page(path), path.relative_to(ROOT)
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = relink(cell.source, path)
        write(name.as_posix(), nbformat.writes(notebook))
        folders[name.parent.as_posix()].append(f"/{name.as_posix()}")
    return folders


def write_folder_pages(folders: dict[str, list[str]]) -> tuple[list[str], list[str]]:
    "Give each folder of notebooks a page that lists them. Return the papers' pages, and the toolkit's."
    of_papers = {f"nbs/{paper.folder.name}": f"# {paper.title}\n\n{paper.citation}\n" for paper in papers()}
    of_toolkit = {name: f"# arasent.{Path(name).name}\n" for name in folders if name.startswith("nbs/toolkit/")}
    for name, opening in (of_papers | of_toolkit).items():
        write(f"{name}.md", opening + contents(folders[name]))
    return list(of_papers), list(of_toolkit)


def gather() -> None:
    "Write every page's source. The README is the home page."
    guides, folders = gather_guides(), gather_notebooks()
    of_papers, of_toolkit = write_folder_pages(folders)
    reference = {"reference/python": python_page, "reference/commands": commands_page, "reference/kinds": kinds_page}
    for name, make_page in reference.items():
        write(f"{name}.md", make_page())
    write("report.md", "# The recorded report\n")  # holds its place in the sidebar, and is replaced after the build
    on_papers = [name for name in guides if name.startswith("docs/papers/")]
    sidebar = {
        "Start": ["report", "nbs/index", *(name for name in folders["nbs"] if name != "/nbs/index.ipynb")],
        "Notebooks": of_papers,
        "Guides": [*(name for name in guides if name not in on_papers), "CHANGELOG"],
        "Notes on each paper": on_papers,
        "Reference": list(reference),
        "Toolkit notebooks": of_toolkit,
    }
    home = relink((ROOT / "README.md").read_text("utf-8"), ROOT / "README.md")
    lists = [contents(pages, ":hidden:", f":caption: {title}") for title, pages in sidebar.items()]
    write("index.md", "".join([home, *lists]))


def report_page() -> str:
    "The recorded report, with links to the pages around it and to the notebooks that it names."
    page = render_page(Run(recorded_dir()))
    page = re.sub(r"<code>(\d+_\w+/\w+)</code>", r'<a href="nbs/\1.html"><code>\1</code></a>', page)
    previous = '<a class="prev-page" href="index.html">Previous: home</a>'
    following = '<a class="next-page" href="nbs/index.html">Next: the tour</a>'
    return page.replace("<header>", f'<header><nav aria-label="Site">{previous} {following}</nav>', 1)


if __name__ == "__main__":
    shutil.rmtree(BUILD, ignore_errors=True)
    gather()
    options = ["--quiet", "--fail-on-warning", "--conf-dir", str(Path(__file__).parent)]
    status = build_main([*options, "--doctree-dir", str(BUILD / "doctrees"), str(SOURCE), str(SITE)])
    write_bytes(SITE / "report.html", report_page().encode())
    print(SITE / "index.html")
    sys.exit(status)
