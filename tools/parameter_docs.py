"""Write docs/parameters.md from nbs/profiles.toml and each paper's paper.toml."""

from collections.abc import Iterable
from pathlib import Path

from arasent.experiments.settings import as_list
from arasent.report.papers import papers
from arasent.report.parameters import Parameter, accepted, parameters_of, profiles

INTRODUCTION = """# Parameters

<!-- Written by `make export` from nbs/profiles.toml and each paper.toml. -->

Override any of these with `-p NAME VALUE`, or in a notebook's parameters cell. Write a list as `1,2` or `[1,2]`.
A name that several papers have changes all of them. Every section also takes `profile`, `out` and `scheduler`.
"""


def table(parameters: Iterable[Parameter]) -> str:
    "A row for each parameter, with its value in every profile."
    header = ["Parameter", "Meaning", "Takes", *(f"`{profile}`" for profile in profiles())]
    rows = [header, ["---" for _ in header]]
    for parameter in parameters:
        values = [", ".join(map(str, as_list(value))) for value in parameter.values.values()]
        rows.append([f"`{parameter.name}`", parameter.meaning, accepted(parameter), *values])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def parameters_page() -> str:
    "The whole page."
    common = parameters_of(None)
    parts = [INTRODUCTION, "## Every paper\n", table(common.values())]
    for paper in papers():
        own = [parameter for name, parameter in parameters_of(paper).items() if name not in common]
        parts += [f"## {paper.title}\n", table(own)]
    return "\n".join(parts)


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs/parameters.md").write_text(parameters_page(), encoding="utf-8", newline="\n")
