"""Each feature through each interface, beside the stock tool: python benchmarks/everything.py [PATTERN]

Every figure comes from a new process. `Python` times the call alone, with the model loaded and used once on other
texts. `command` and `notebook` time everything, from starting Python or Jupyter to the written file.

Each result replaces its earlier rows in everything.csv as soon as it is measured. overview.py draws them.
"""

import csv
import pickle
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import nbformat
import numpy as np
from harness import run_command
from stock_kinds import WITH_STOCK
from texts import fresh_rows

import arasent
from arasent.data.writing import write_table
from arasent.models.kinds import ENCODER_KINDS, KINDS
from arasent.models.stock import FastTextClassifier, stock_ngrams
from arasent.neural.encoders import MINILM

ARASENT, PAPERMILL = (str(Path(sys.executable).with_name(name)) for name in ("arasent", "papermill"))
SIZES = (1, 1_000, 60_000, 600_000)
SHORT_SECONDS = 5
RESULTS = Path(__file__).resolve().with_name("everything.csv")


class Job(NamedTuple):
    "Python source to prepare with and to time, or a command. `FILE` stands for the file of texts."

    interface: str
    work: str
    setup: str = ""


class Contest(NamedTuple):
    name: str
    sizes: tuple[int, ...]
    ours: Job
    rivals: dict[str, Job] = {}  # noqa: RUF012 (never changed)
    suffix: str = "csv"
    classes: int | None = None  # topics in the place of sentiments
    threads: int = 1


@cache
def file_of(size: int, suffix: str, classes: int | None = None) -> str:
    starts = range(0, size, 200_000)
    parts = (fresh_rows(min(size - start, 200_000), number, classes) for number, start in enumerate(starts))
    write_table(parts, name := f"{size}-{classes}.{suffix}")
    return name


@cache
def train_models() -> None:
    "The light model and its rivals, all from ArSarcasm-v2's training split."
    rows = arasent.load_corpus("arsarcasm-v2").query("split == 'train'")
    arasent.save_model(arasent.train(rows.text, rows.label, "light", verbose=False), "light")
    Path("stock.pickle").write_bytes(pickle.dumps(stock_ngrams().fit(rows.text, rows.label)))
    FastTextClassifier().fit(rows.text, rows.label).model_.save_model("fasttext.bin")


_ROWS = "import pandas as pd; rows = pd.read_csv(FILE, dtype=str); texts = rows.text.tolist()\n"
_LOAD = {
    "bundled": "import arasent; label = lambda texts: arasent.predict(texts).predicted_label\n",
    "light": "import arasent; model = arasent.load_model('light')\n"
    "label = lambda texts: arasent.predict(texts, model).predicted_label\n",
    "scikit-learn": "import pickle; label = pickle.load(open('stock.pickle', 'rb')).predict\n",
    "fastText": "import fasttext; from arasent.text.cleaning import clean\n"
    "model = fasttext.load_model('fasttext.bin')\n"
    "label = lambda texts: [found[0] for found in model.predict(clean(texts, 'folded'))[0]]\n",
}
_STOCK_FIT = "from arasent.models.stock import stock_ngrams; model = stock_ngrams()\n"
_STOCK_TRAIN = """
import pickle; from sklearn.model_selection import train_test_split
train, test = train_test_split(rows, test_size=0.2, random_state=0)
model.fit(train.text, train.label).score(test.text, test.label)
pickle.dump(model.fit(texts, rows.label), open('out.pickle', 'wb'))"""


def labelling(model: str, interface: str) -> Job:
    if interface == "Python":
        return Job(interface, "label(texts)", _ROWS + _LOAD[model] + "label(['نص آخر'])")
    return Job(interface, _ROWS + _LOAD[model] + "rows.assign(predicted=label(texts)).to_csv('out.csv', index=False)")


def call(work: str, setup: str = "", interface: str = "Python") -> Job:
    "A use of the library on `rows`, whose modules are imported first."
    imports = "import arasent, arasent.api, arasent.comparing, arasent.evaluation.audit, stock_kinds\n"
    return Job(interface, work, _ROWS + imports + setup)


def labelling_contests() -> Iterator[Contest]:
    predict, both = "arasent predict FILE -o out.csv", ("scikit-learn", "fastText")
    rivals = {name: labelling(name, "Python") for name in both}
    script = {"fastText": labelling("fastText", "command")}
    for model, options in {"bundled": "", "light": " --model light"}.items():
        yield Contest(f"label, {model}", SIZES, labelling(model, "Python"), rivals)
        yield Contest(f"label, {model}", SIZES, Job("command", predict + options), script)
    singly = {name: labelling(name, "Python")._replace(work="for text in texts: label([text])") for name in _LOAD}
    yield Contest("label one by one", (1_000,), singly["bundled"], {name: singly[name] for name in both})
    yield Contest("label on two cores", SIZES[2:], Job("command", predict), script, threads=2)
    notebook = {"fastText": labelling("fastText", "notebook")}
    yield Contest("label, bundled", SIZES[1:3], labelling("bundled", "notebook"), notebook)
    yield Contest("explain", (1,), call("arasent.explain(texts[0])", "arasent.explain('نص')"))


def file_contests() -> Iterator[Contest]:
    imports = {"import pandas, sklearn.svm": Job("command", "import pandas, sklearn.svm")}
    yield Contest("help", (0,), Job("command", "arasent --help"), imports)
    reading, pandas = call("arasent.read_table(FILE)"), {"pandas": call("pd.read_csv(FILE)")}
    yield Contest("read CSV", SIZES[2:], reading, pandas)
    yield Contest("read CSV on two cores", SIZES[3:], reading, pandas, threads=2)
    for suffix, sizes in {"csv": (2_400_000,), "jsonl": SIZES[3:], "parquet": SIZES[3:]}.items():
        yield Contest(f"stream {suffix}", sizes, Job("command", f"arasent predict FILE -o out.{suffix}"), suffix=suffix)


def training_contests() -> Iterator[Contest]:
    fit, light = "model.fit(texts, rows.label)", "from arasent.models.light import light_model; model = light_model()"
    yield Contest("fit, light", SIZES[1:3], call(fit, light), {"scikit-learn": call(fit, _STOCK_FIT)})
    command, stock = Job("command", "arasent train FILE -o out"), _ROWS + _STOCK_FIT + _STOCK_TRAIN
    script = {"scikit-learn": Job("command", stock)}
    yield Contest("train and score", SIZES[1:3], command, script)
    yield Contest("train and score", SIZES[3:], command)
    yield Contest("train and score, 5 topics", SIZES[2:], command, classes=5)
    yield Contest("train and score, 300 topics", (20_000,), command, script, classes=300)
    train = "import arasent; arasent.save_model(arasent.train(rows.text, rows.label), 'out')"
    yield Contest(
        "train and score", (10_000,), Job("notebook", _ROWS + train), {"scikit-learn": Job("notebook", stock)}
    )
    yield Contest(
        "clean split", SIZES[2:3], call("make_split(rows)", "from arasent.evaluation.splits import make_split")
    )


def scoring_contests() -> Iterator[Contest]:
    report = "from sklearn.metrics import classification_report as report\n" + _LOAD["scikit-learn"]
    rivals = {"scikit-learn": call("report(rows.label, label(texts))", report)}
    evaluate = call("arasent.evaluate(texts, rows.label)", "arasent.predict(['نص'])")
    yield Contest("evaluate", SIZES[1:3], evaluate, rivals)
    yield Contest("evaluate", SIZES[1:3], Job("command", "arasent evaluate FILE"))
    kinds = ["light", "linear_svc", "multinomial_nb", "sgd", "knn"]
    stock = f"for kind in {kinds}: cross_validate(stock_kinds.stock_kind(kind), texts, rows.label, scoring='f1_macro')"
    rivals = {"scikit-learn": call(stock, "from sklearn.model_selection import cross_validate")}
    yield Contest("compare five kinds", (1_000, 10_000), call(f"arasent.compare(texts, rows.label, {kinds})"), rivals)
    yield Contest("compare", (1_000,), Job("command", "arasent compare FILE"))
    for command in ("audit", "summarize"):
        yield Contest(command, SIZES[1:3], Job("command", f"arasent {command} FILE"))
        yield Contest(command, SIZES[1:2], Job("notebook", f"{_ROWS}import arasent; arasent.{command}(rows)"))


def kind_contests() -> Iterator[Contest]:
    work = "half = len(texts) // 2; model.fit(texts[:half], rows.label[:half]).predict(texts[half:])"
    for kind in (kind for kind in KINDS if kind not in ("light", "language_model")):  # papers.py has the latter
        make = f"model = arasent.models.kinds.make_model({kind!r}, {MINILM if kind in ENCODER_KINDS else None!r})\n"
        make += "model.set_params(**{name: 1 for name in model.get_params() if name.endswith('epochs')})\n"
        if kind == "best":
            make += "model.set_params(corpora=())"
        if kind == "stack":
            make += "for member in model.members: member.set_params(epochs=1)"
        name, ours = f"fit on half and label half, {kind}", call(work, make)
        if kind in WITH_STOCK:
            stock = call(work, f"model = stock_kinds.stock_kind({kind!r})")
            yield Contest(name, (1_000, 10_000), ours, {"stock": stock})
        else:
            yield Contest(name, (1_000,), ours)


def profile_contests() -> Iterator[Contest]:
    for name in ("cold", "again"):
        yield Contest(f"reproduce, demo, {name}", (0,), Job("command", "arasent reproduce --out demo"), threads=2)
    for paper in ("1_siarasent", "2_ensembles", "3_long_tweets", "4_graph", "5_code_switching"):
        job = Job("command", f"arasent reproduce --profile quick --only {paper} --out quick")
        yield Contest(f"reproduce, quick, {paper}", (0,), job)


def contests() -> Iterator[Contest]:
    for group in (
        labelling_contests,
        file_contests,
        training_contests,
        scoring_contests,
        kind_contests,
        profile_contests,
    ):
        yield from group()


def measure(job: Job, file: str, threads: int) -> tuple[float, float]:
    "Seconds, and the peak memory of the largest process in GB."
    start = f"FILE = {file!r}\n{job.setup}\n"
    if job.interface == "notebook":
        cells = [nbformat.v4.new_code_cell(start + job.work)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), "in.ipynb")
        return run_command(
            [PAPERMILL, "in.ipynb", "out.ipynb", "--kernel", "python3", "--language", "python"], threads
        )[:2]
    if job.work.startswith("arasent "):
        return run_command([ARASENT, *job.work.replace("FILE", file).split()[1:]], threads)[:2]
    if job.interface == "command":
        return run_command([sys.executable, "-c", start + job.work], threads)[:2]
    timer = f"import time; started = time.perf_counter()\n{job.work}\nprint(time.perf_counter() - started)"
    _, peak, said = run_command([sys.executable, "-c", start + timer], threads)
    return float(said.split()[-1]), peak


class Row(NamedTuple):
    "One tool's measurement, as the CSV file holds it. A stock tool's `ratio` is its time over ours."

    work: str
    interface: str
    texts: str
    tool: str
    seconds: str
    gb: str
    ratio: str


def as_rows(
    contest: Contest, size: int, ours: tuple[float, float], rivals: dict[str, tuple[float, float]]
) -> list[Row]:
    "Our row, then each stock tool's."
    rows, texts = [], str(size) if size else ""
    for tool, (seconds, peak) in ({"arasent": ours} | rivals).items():
        ratio = f"{seconds / ours[0]:.3g}" if tool in rivals else ""
        rows.append(Row(contest.name, contest.ours.interface, texts, tool, f"{seconds:.3g}", f"{peak:.1f}", ratio))
    return rows


def save(new: list[Row], path: Path = RESULTS) -> None:
    "Put the rows of one run in the place of those with the same work, interface and texts, or else at the end."
    runs: dict[tuple[str, str, str], list[Row]] = {}
    if path.exists():
        for cells in csv.DictReader(path.read_text("utf-8").splitlines()):
            row = Row(**cells)
            runs.setdefault((row.work, row.interface, row.texts), []).append(row)
    runs[new[0].work, new[0].interface, new[0].texts] = new
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([Row._fields, *chain.from_iterable(runs.values())])


def run_contest(contest: Contest, size: int) -> list[Row]:
    "Time each tool in turn. Short runs are noisy, so they get three rounds, of which the medians are kept."
    if contest.name.startswith(("label", "evaluate")):
        train_models()
    file = file_of(size, contest.suffix, contest.classes) if size else ""
    rounds: list[list[tuple[float, float]]] = []
    while not rounds or (len(rounds) < 3 and max(seconds for seconds, _ in rounds[0]) < SHORT_SECONDS):
        if not contest.name.endswith("again"):
            shutil.rmtree("cache", ignore_errors=True)
        rounds.append([measure(job, file, contest.threads) for job in [contest.ours, *contest.rivals.values()]])
    ours, *theirs = np.median(rounds, axis=0).tolist()
    return as_rows(contest, size, ours, dict(zip(contest.rivals, theirs, strict=True)))


def main(pattern: str) -> None:
    print(*Row._fields, sep=" | ")
    for contest in contests():
        for size in contest.sizes:
            if re.search(pattern, f"{contest.name} {contest.ours.interface} {size}"):
                rows = run_contest(contest, size)
                save(rows)
                for row in rows:
                    print(*row, sep=" | ", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(sys.argv[1] if sys.argv[1:] else "")
