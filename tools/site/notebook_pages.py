"""Make a committed notebook ready for the site. Nothing is executed."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from arasent.core.folders import recorded_dir
from arasent.core.notebooks import is_exported, split_directives
from arasent.report.records import read_records

TOY_LABEL = '<p class="origin toy">Demo output: any measurement is of a toy sample, and is not a result.</p>'
RECORDED_LABEL = '<p class="origin recorded">From the recorded run, on the real corpora.</p>'
READS_THE_RECORD = re.compile(r"\brecorded(_\w+)?\(|\.findings\(|\.headlines\(")
DECIMAL = re.compile(r"(?<![\w:./])\d+\.\d+(?![\w/]|\.\d)")  # not a version or a DOI
RECORDS = read_records(recorded_dir())


def origin_label(cell: NotebookNode) -> str | None:
    "Where a cell's tables, figures or scores come from. Whatever does not read the recorded run is the demo's."
    shown = [output.get("data") or {"text/plain": output.text} for output in cell.outputs]
    has_figure = any("image/png" in data for data in shown)
    has_table = any("<table" in data.get("text/html", "") or "| ---" in data.get("text/markdown", "") for data in shown)
    has_score = any(DECIMAL.search(data.get("text/markdown") or data.get("text/plain", "")) for data in shown)
    if READS_THE_RECORD.search(cell.source) and "recorder." not in cell.source:
        return RECORDED_LABEL if has_figure or has_table else None
    return TOY_LABEL if has_figure or has_table or has_score else None


def figure_captions(folder: Path) -> dict[str, str]:
    "The caption of each recorded figure of the paper in `folder`, by the figure's name."
    files = [record["files"] for section, record in RECORDS.items() if section.startswith(f"{folder.name}/")]
    return {Path(name).stem: caption for one in files for name, caption in one.items() if name.endswith(".png")}


def alt_text(code: str, captions: dict[str, str], heading: str) -> str:
    "A figure's caption in the recorded run, or the title that its cell gives it, or else the heading above it."
    named = re.search(r'figure\(\s*"([^"]+)"', code)
    if named and named[1] in captions:
        return captions[named[1]]
    titled = re.search(r'(?:render\(|figure\(\s*"[^"]+",)\s*figure,\s*"([^"]+)"', code)
    return titled[1] if titled else f"A figure of the section: {heading}"


def prepare_code(cell: NotebookNode, captions: dict[str, str], heading: str) -> None:
    "Turn a cell's directives into tags, label its output, and describe its figure."
    directives, code = split_directives(cell.source)
    tags = []
    if is_exported(cell.source):
        tags.append("export")
    if "hide" in directives or not code:
        tags.append("remove-cell")
    cell.metadata = {"tags": tags, "mystnb": {"image": {"alt": alt_text(code, captions, heading)}}}
    cell.source = code
    if label := origin_label(cell):
        cell.outputs.insert(0, nbformat.v4.new_output("display_data", {"text/html": label}))


def notebook_page(path: Path) -> NotebookNode:
    "A notebook as the site shows it."
    notebook = nbformat.read(path, 4)
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "python"}
    captions, heading = figure_captions(path.parent), path.stem
    for cell in notebook.cells:
        if cell.cell_type == "code":
            prepare_code(cell, captions, heading)
        elif headings := re.findall(r"(?m)^#+ (.*)", cell.source):
            heading = headings[-1]
    notebook.cells = [cell for cell in notebook.cells if "remove-cell" not in cell.metadata.get("tags", [])]
    return notebook
