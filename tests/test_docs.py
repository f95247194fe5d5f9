"""The snippets for users' own data, in the README and the docs, run as written."""

import re
import shlex
from pathlib import Path

import pytest

from arasent.cli import main
from arasent.profiles import PARAMETERS

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/your-own-data.md"])
def test_snippets_run(page, sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample[["text", "label"]].to_csv("reviews.csv", index=False)
    sample[["text"]].to_csv("new.csv", index=False)
    for language, code in re.findall(r"(?s)```(sh|python)\n(.*?)```", (ROOT / page).read_text("utf-8")):
        if language == "python":
            exec(code, {})
        else:
            assert all(main(shlex.split(line)[1:]) == 0 for line in code.splitlines())
    assert (tmp_path / "labelled.xlsx").is_file()


def test_every_parameter_is_documented():
    assert set(PARAMETERS) <= set(re.findall(r"`(\w+)`", (ROOT / "docs/reproducing.md").read_text("utf-8")))
