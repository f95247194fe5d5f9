"""Write the table and the plot that open docs/benchmarks.md, from everything.csv: python benchmarks/overview.py"""

import re
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from arasent.report.figures import PALETTE, log_scale, new_figure, to_png

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/benchmarks.md"
SHOWN = [
    ("label one by one", "Python", 1_000),
    ("label, bundled", "Python", 600_000),
    ("label, bundled", "command", 1_000),
    ("label on two cores", "command", 600_000),
    ("train and score", "command", 60_000),
    ("train and score", "command", 600_000),
    ("train and score, 300 topics", "command", 20_000),
    ("compare five kinds", "Python", 10_000),
    ("read CSV", "Python", 600_000),
]
COLOURS = {"scikit-learn": PALETTE[0], "fastText": PALETTE[1]}
LINES = {"bundled": "solid", "light": "dashed"}


def read_results() -> pd.DataFrame:
    return pd.read_csv(ROOT / "benchmarks/everything.csv")


def short_table(results: pd.DataFrame) -> str:
    "A line of Markdown for each run in `SHOWN`."
    lines = ["| Work | Interface | Texts | Seconds | GB | Times as fast |", "|---|---|---|---|---|---|"]
    runs = results.groupby(["work", "interface", "texts"])
    for work, interface, texts in SHOWN:
        ours, *rivals = runs.get_group((work, interface, texts)).itertuples()
        ratios = "; ".join(f"{rival.tool}: {rival.ratio:.2f}" for rival in rivals) or "no stock run"
        lines.append(f"| {work} | {interface} | {texts:,} | {ours.seconds:g} | {ours.gb:.1f} | {ratios} |")
    return "\n".join(lines) + "\n"


def plot_labelling(results: pd.DataFrame) -> Figure:
    "Each model's ratio to each stock tool, against the number of texts."
    figure, panels = new_figure(1, 2, size=(8, 3.8), sharey=True)
    for axes, interface, title in zip(
        panels, ["Python", "command"], ["In Python", "From the command line"], strict=True
    ):
        axes.axhline(1, color="black", linewidth=0.8)
        for tool, colour in COLOURS.items():
            for model, line in LINES.items():
                of_model = results[(results.work == f"label, {model}") & (results.interface == interface)]
                rows = of_model[of_model.tool == tool].sort_values("texts")
                label = f"{model}, against {tool}"
                axes.plot(rows.texts, rows.ratio, color=colour, linestyle=line, marker="o", markersize=3, label=label)
        log_scale(axes, "xy")
        axes.set(title=title, xlabel="texts labelled")
        axes.set_xticks([1, 100, 10_000, 600_000])
    panels[0].set(ylabel="times as fast as the stock tool", yticks=[0.1, 0.3, 1, 3, 10])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def main() -> None:
    results = read_results()
    page = re.sub(r"(?m)(^\|.*\n)+", short_table(results), PAGE.read_text("utf-8"), count=1)  # the first table
    PAGE.write_text(page, "utf-8")
    PAGE.with_suffix(".png").write_bytes(to_png(plot_labelling(results)))


if __name__ == "__main__":
    main()
