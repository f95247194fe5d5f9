"""A student's edits in a real kernel. The notebooks are small ones, added to a copy of the package."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

ROOT = Path(__file__).parents[1]
RULE = [
    "from sklearn.base import BaseEstimator",
    "LIMIT = 3",
    "def size(text):\n    return len(text)",
    """class Rule(BaseEstimator):
    def __init__(self, limit=LIMIT):
        self.limit = limit
    def fit(self, X, y):
        return self
    def word(self):
        return 'long'
    def predict(self, X):
        return [self.word() if size(text) > self.limit else 'short' for text in X]""",
]
STUDY = [
    """from functools import cached_property
import pandas as pd
from arasent.evaluation.results import evaluate
from arasent.evaluation.splits import Split
from arasent.experiments.live_edits import follow_edits
from arasent.rule import Rule, size""",
    "class Child(Rule):\n    pass\nREGISTRY = {'child': Child, 'size': size}",
    """class Study:
    def __init__(self, notebook):
        follow_edits(notebook)
        self.measure = size
    @cached_property
    def texts(self):
        return ['ab', 'abcd']
    def run(self, model=None):
        rows = pd.DataFrame({'text': self.texts, 'label': ['short', 'long']})
        split = Split(train=rows, validation=rows[:0], test=rows, protocol='clean')
        return ' '.join(evaluate(model or REGISTRY['child'](), split).predicted)""",
]
START = """from arasent.experiments.live_edits import edit_key
from arasent.toy import Study
study = Study('9_toy/{}')"""


def exported(cells, old="", new=""):
    assert old in "".join(cells)
    return [f"#| export\n{cell.replace(old, new)}" for cell in cells]


def save(root, name, module, cells):
    cells = [nbformat.v4.new_code_cell(cell) for cell in (f"#| default_exp {module}", *cells)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), root / f"nbs/9_toy/{name}.ipynb")


def save_plain(root):
    save(root, "01_rule", "rule", exported(RULE))
    save(root, "00_study", "toy", exported(STUDY))


def write_module(path, cells):
    path.write_text("".join(f"# %% toy.ipynb #cell\n{cell}\n\n" for cell in cells))


class CellError(Exception):
    pass


class Kernel:
    def __init__(self, client):
        self.client = client

    def run(self, *cells):
        "Run the cells, and return what the last one printed."
        for cell in cells:
            messages = []
            reply = self.client.execute_interactive(cell, timeout=120, output_hook=messages.append)["content"]
            if reply["status"] != "ok":
                raise CellError(f"{reply['ename']}: {reply['evalue']}")
        return "".join(one["content"]["text"] for one in messages if one["content"].get("name") == "stdout").strip()

    def run_all(self, old="", new="", added=()):
        "Run All on the rule's notebook, with an edit that is not saved."
        cells = exported(RULE, old, new)
        self.run(START.format("01_rule"), cells[0], *exported(added), *cells[1:])
        return self.run("print(study.run())")

    @property
    def edit_key(self):
        return self.run("print(edit_key() or '')")


@contextmanager
def kernel_in(root, package_folder=None):
    manager = KernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    environment = os.environ | {
        "PYTHONPATH": str(package_folder or root),
        "ARASENT_CACHE": str(root / "cache"),
    }
    environment["OMP_NUM_THREADS"] = "2"
    manager.start_kernel(env=environment, cwd=root / "elsewhere")
    client = manager.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready(120)
        yield Kernel(client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def make_checkout(root):
    shutil.copytree(ROOT / "arasent", root / "arasent")
    shutil.copy(ROOT / "pyproject.toml", root)
    (root / "nbs/9_toy").mkdir(parents=True)
    (root / "elsewhere").mkdir()
    save_plain(root)
    write_module(root / "arasent/rule.py", RULE)
    write_module(root / "arasent/toy.py", STUDY)
    return root


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="module")
def shared_kernel(root):
    with kernel_in(root) as kernel:
        yield kernel


@pytest.fixture
def kernel(shared_kernel, root):
    "One kernel for all tests, emptied between them as the runner does between notebooks."
    save_plain(root)
    write_module(root / "arasent/rule.py", RULE)
    shared_kernel.run("%reset -f")
    assert shared_kernel.run_all() == "short long" and not shared_kernel.edit_key
    return shared_kernel


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("LIMIT = 3", "LIMIT = 1", "long long"),
        ("len(text)", "0", "short short"),
        ("'long'", "'tall'", "short tall"),
        (
            "def size(text):\n    return len(text)",
            "EXTRA = 2\ndef size(text):\n    return len(text) + EXTRA",
            "long long",
        ),
    ],
    ids=["a constant that is a default", "a function", "a base class", "a new name"],
)
def test_an_unsaved_edit_takes_effect_and_can_be_undone(kernel, old, new, expected):
    assert kernel.run_all(old, new) == expected and kernel.edit_key
    assert kernel.run_all() == "short long" and not kernel.edit_key


def test_a_comment_is_no_edit(kernel):
    assert kernel.run_all("LIMIT = 3", "LIMIT = 3  # letters") == "short long" and not kernel.edit_key


def test_each_edit_has_its_own_key_and_cache_entry(kernel, root):
    def entries():
        return len(list(root.glob("cache/results/*.pickle")))

    before, keys = entries(), []
    for limit in (10, 11, 10):
        kernel.run_all("LIMIT = 3", f"LIMIT = {limit}")
        keys.append(kernel.edit_key)
    assert keys[0] == keys[2] != keys[1] and entries() == before + 2


def test_a_new_cell_counts_until_it_is_deleted(kernel):
    assert kernel.run_all("LIMIT = 3", "LIMIT = BASE", added=["BASE = 1"]) == "long long"
    assert kernel.run_all("LIMIT = 3", "LIMIT = BASE", added=["BASE = 9"]) == "short short"
    assert kernel.run_all() == "short long" and not kernel.edit_key


def test_a_new_import_reaches_the_module(kernel):
    kernel.run(*exported([f"import math\n{RULE[0]}", "def size(text):\n    return math.factorial(len(text) + 1)"]))
    assert kernel.run("print(study.run())") == "long long"


def test_making_the_study_again_keeps_an_edit(kernel):
    kernel.run_all("'long'", "'tall'")
    assert kernel.run(START.format("01_rule"), "print(study.run())") == "short tall"


def test_objects_made_before_the_edit_follow_it_and_pickle(kernel):
    kernel.run("import pickle\nfrom arasent.toy import Child, REGISTRY\nmodel, held = Child(), [size]")
    kernel.run(*exported(RULE[2:3], "len(text)", "0"), *exported(RULE[3:], "'short'", "'small'"))
    assert kernel.run("print(*pickle.loads(pickle.dumps(model)).predict(['abcd']))") == "small"
    assert kernel.run("print(study.measure('ab'), held[0]('ab'), REGISTRY['size']('ab'))") == "0 0 0"


def test_the_notebooks_own_class_is_the_modules_and_is_cached(kernel, root):
    before = len(list(root.glob("cache/results/*.pickle")))
    assert kernel.run("print(Rule.__module__, study.run(Rule(0)))") == "arasent.rule long long"
    assert len(list(root.glob("cache/results/*.pickle"))) == before + 1


def test_a_cell_that_cannot_join_its_module_stops_run_all_and_changes_nothing(kernel):
    with pytest.raises(CellError, match=r"NameError.*scratch"):
        kernel.run("scratch = 1", "#| export\nLIMIT = scratch")
    assert kernel.run("print(study.run())") == "short long" and not kernel.edit_key


def test_workers_never_run_old_code(kernel, root):
    kernel.run("""import os, time
from arasent.core import parallel
parallel.SLOW_SECONDS, parallel._WORKER_BYTES, parallel._ONE_CORE = 0, 1, 1e9
def sizes(scheduler=None):
    found = list(parallel.map_tasks(lambda text: (size(text), os.getpid()), ['ab'] * 4, scheduler))
    print({one for one, _ in found}, len({process for _, process in found}) > 1)""")
    assert kernel.run("sizes()") == "{2} True"
    kernel.run_all("len(text)", "7")
    assert kernel.run("sizes()") == kernel.run("sizes('x://nowhere')") == "{7} False"
    write_module(root / "arasent/rule.py", [cell.replace("len(text)", "7") for cell in RULE])  # an export
    kernel.run_all("len(text)", "7")
    assert kernel.run("sizes()") == "{7} True" and not kernel.edit_key
    kernel.run("parallel.SLOW_SECONDS = 3")


def test_a_saved_edit_in_another_notebook_takes_effect(kernel, root):
    save(root, "00_study", "toy", exported(STUDY, "'abcd'", "'a'"))
    assert kernel.run_all() == "short short" and kernel.edit_key
    save_plain(root)
    assert kernel.run_all() == "short long" and not kernel.edit_key


def test_a_saved_mistake_in_another_notebook_is_named(kernel, root):
    save(root, "00_study", "toy", exported(STUDY, "class Child", "klass Child"))
    with pytest.raises(CellError, match=r"Cell 3 of .*00_study"):
        kernel.run_all()


def test_an_unsaved_edit_of_a_study_that_is_made_last(kernel):
    kernel.run("%reset -f", "#| default_exp toy", *exported(STUDY, "'abcd'", "'a'"), START.format("00_study"))
    assert kernel.run("print(study.run())") == "short short"
    kernel.run(*exported(STUDY, "'ab'", "'abcde'"))
    assert kernel.run("print(study.run())") == "long long"


def test_an_edit_of_the_running_init_asks_for_the_cell_again(kernel, root):
    save(root, "00_study", "toy", exported(STUDY, "self.measure = size", "self.measure = max"))
    with pytest.raises(CellError, match="run this cell again"):
        kernel.run_all()
    assert kernel.run(START.format("01_rule"), "print(study.measure('ab'))") == "b"
    save_plain(root)
    with pytest.raises(CellError, match="run this cell again"):
        kernel.run_all()


def test_a_script_stops_with_a_command_that_works(tmp_path):
    for name in ("arasent", "nbs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "nbs/9_toy").mkdir()
    save(tmp_path, "01_rule", "rule", exported(RULE))
    options = {"cwd": tmp_path / "nbs/9_toy", "env": os.environ | {"PYTHONPATH": str(tmp_path)}, "text": True}
    script = [sys.executable, "-c", "from arasent.experiments.live_edits import *; follow_edits('9_toy/01_rule')"]
    command = subprocess.run(script, capture_output=True, **options).stderr.split("`")[-2]
    subprocess.run(command, shell=True, check=True, **options)
    subprocess.run(script, check=True, **options)


def test_an_installed_copy_follows_edits_too(tmp_path):
    root = make_checkout(tmp_path)
    (root / "pyproject.toml").unlink()
    (root / "nbs").rename(root / "arasent/notebooks")
    with kernel_in(root) as kernel:
        assert kernel.run_all("'long'", "'tall'") == "short tall" and kernel.edit_key
        assert kernel.run_all() == "short long" and not kernel.edit_key


def test_an_edit_changes_a_real_sections_table(tmp_path):
    notebook = nbformat.read(ROOT / "nbs/1_siarasent/04_tfidf.ipynb", 4)
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    cells = [cell.replace("out = None", "out = FOLDER") for cell in cells]
    edited = [cell.replace("(texts, analyzer, max_n)", "(texts, analyzer, min(max_n, 2))") for cell in cells]
    (tmp_path / "elsewhere").mkdir()
    with kernel_in(tmp_path, package_folder=ROOT) as kernel:
        for name, version in (("plain", cells), ("edited", edited), ("undone", cells)):
            kernel.run(f"FOLDER = {str(tmp_path / name)!r}", *version)
    plain, changed, undone = (
        pd.read_csv(next(tmp_path.glob(f"{name}*/**/feature-counts.csv"))).select_dtypes("number")
        for name in ("plain", "edited", "undone")
    )
    assert plain.equals(undone) and not plain.equals(changed)


def test_a_notebook_that_makes_another_sections_study_does_not_edit_that_section(root):
    with kernel_in(root) as kernel:
        kernel.run("#| default_exp something_else", START.format("01_rule"), "#| export\nLIMIT = 0")
        assert kernel.run("print(study.run())") == "short long"
        assert kernel.edit_key == ""
