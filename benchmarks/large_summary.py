"""The processor time and peak memory of `summarize` on 600,000 distinct tweets, beside those of `predict`."""

import contextlib
import resource
import sys
import tempfile

import numpy as np
import pandas as pd
from harness import run_command
from texts import fresh_rows

ROWS = 600_000
COMMANDS = [
    "predict tweets.csv -o labelled.csv",
    "summarize tweets.csv --by branch --date date -o summary.html",
]


def write_tweets() -> None:
    "Twenty branches, two years of times to the second, and a label on one row in a thousand."
    rows, generator = fresh_rows(ROWS), np.random.default_rng(0)
    rows["label"] = rows.label.where(generator.random(ROWS) < 0.001)
    rows["branch"] = generator.integers(20, size=ROWS)
    rows["date"] = pd.date_range("2023-01-01", "2024-12-31", ROWS).strftime("%d/%m/%Y %H:%M:%S")
    rows.to_csv("tweets.csv", index=False)


def processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_tweets()
        for command in COMMANDS:
            before = processor_seconds()
            peak = run_command([sys.executable, "-m", "arasent", *command.split()])[1]
            print(f"{command}: {processor_seconds() - before:.0f} processor seconds, {peak:.2f} GB")
