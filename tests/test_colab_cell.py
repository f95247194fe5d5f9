"""The cell that opens every notebook, run against a stand-in for Colab's shell, and its address."""

import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from IPython.utils.text import SList
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from arasent.core.notebooks import project_notebooks, read_notebook

ROOT = Path(__file__).parents[1]
TOOL = runpy.run_path(ROOT / "tools/colab_cell.py")
posix = pytest.mark.skipif(sys.platform == "win32", reason="Colab's shell is bash")


class Shell:
    "Runs `ls` for real, and answers for pip."

    def __init__(self, name="google.colab._shell", installed=False, log="Successfully installed arasent-0.3.0"):
        self.name, self.installed, self.log, self.installs = name, installed, log, []
        self.unread = []

    def __str__(self):
        return self.name

    def getoutput(self, command):
        if command.startswith("command -v"):
            return SList(["/usr/local/bin/arasent"] if self.installed else [])
        if re.match(r"pip[23]?\s+install", command):  # the commands whose output Colab reads
            self.installs.append(shlex.split(command)[2:])
            return SList(self.log.splitlines())
        if command.startswith("python3 -m pip install"):
            self.unread.append(shlex.split(command)[4:])
            return SList(self.log.splitlines())
        return SList(subprocess.run(command, shell=True, capture_output=True, text=True).stdout.splitlines())

    def run(self, address="", notebook=""):
        exec(TOOL["colab_cell"](address, notebook), {"get_ipython": lambda: self})
        return self.installs


def test_every_notebook_starts_with_the_cell():
    address, notebooks = TOOL["read_address"](), project_notebooks()
    assert len(notebooks) > 100
    stale = [one.path.name for one in notebooks if one.code[1] != TOOL["colab_cell"](address, one.path.name)]
    assert not stale, "run `make export`"


def test_it_does_nothing_elsewhere_or_once_installed():
    assert Shell("ipykernel.zmqshell").run() == Shell(installed=True).run() == []


@posix
def test_with_no_address_and_no_upload_it_says_how(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AssertionError, match="upload arasent's wheel"):
        Shell().run()


@posix
@pytest.mark.parametrize("upload", ["arasent-0.3.0-py3-none-any.whl", "arasent (1).zip", "arasent/"])
def test_it_installs_an_upload(tmp_path, monkeypatch, upload):
    monkeypatch.chdir(tmp_path)
    Path(upload).mkdir() if upload.endswith("/") else Path(upload).touch()
    assert Shell().run() == [[f"./{upload}[all]"]]


def test_it_installs_from_the_address():
    assert Shell().run("https://example.org/us/arasent") == [["arasent[all] @ git+https://example.org/us/arasent"]]


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("ERROR: No matching distribution", "No matching distribution"),
        ("  Successfully uninstalled pandas-2.2.2\nSuccessfully installed arasent-0.3.0 pandas-3.0.0", "Restart"),
    ],
)
def test_a_failure_or_an_upgrade_stops_run_all(log, message):
    with pytest.raises(AssertionError, match=message):
        Shell(log=log).run("https://example.org/us/arasent")


def test_the_gpu_notebook_goes_on_after_an_upgrade_and_imports_nothing_upgraded():
    shell = Shell(log="  Successfully uninstalled pandas-2.2.2\nSuccessfully installed arasent-0.3.0 pandas-3.0.0")
    assert shell.run("https://example.org/us/arasent", "colab.ipynb") == [] and len(shell.unread) == 1
    code = "\n".join(read_notebook(ROOT / "nbs/colab.ipynb").code.values())
    assert set(re.findall(r"(?m)^\s*(?:import|from) (\w+)", code)) - sys.stdlib_module_names == {"IPython"}


COLAB_PYTHON = {"python_version": "3.13", "python_full_version": "3.13.0"}


def test_installing_keeps_the_libraries_that_colabs_kernel_runs_on():
    lines = (ROOT / "tests/colab-pins.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#")) | {"torch": "2.11.0"}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    waiting, seen = [*project["dependencies"], "arasent[all]"], set()
    while waiting:
        wanted = Requirement(waiting.pop())
        name = canonicalize_name(wanted.name)
        if wanted.marker and not wanted.marker.evaluate(COLAB_PYTHON | {"extra": ""}):
            continue
        if name == "arasent":
            waiting += [one for extra in wanted.extras for one in project["optional-dependencies"][extra]]
        elif name in pins:
            assert pins[name] in wanted.specifier, f"{wanted} would replace Colab's {pins[name]}"
        elif name not in seen:
            waiting += metadata.requires(name) or []
        seen.add(name)
    assert {"ipykernel", "jupyter-client", "numpy", "torch"} <= seen


@pytest.mark.parametrize(
    "remote",
    [
        "https://example.org/us/arasent",
        "https://name:secret@example.org/us/arasent.git",
        "https://name:se@cret@example.org/us/arasent.git/",
        "https://secret@example.org/us/arasent.git?token=secret",
        "git@example.org:us/arasent.git",
        "ssh://git@example.org:2222/us/arasent.git",
    ],
)
def test_the_address_keeps_no_credentials(remote):
    assert TOOL["public_address"](remote) == "https://example.org/us/arasent"


@pytest.mark.parametrize(
    "remote",
    ["", "/home/me/arasent", "file:///arasent", "C:/arasent", "https://example.org/it's", "https://a:se/cret@b.org/c"],
)
def test_a_remote_that_is_no_address_is_refused(remote):
    with pytest.raises(SystemExit, match="git remote add"):
        TOOL["public_address"](remote)


def test_nothing_generated_holds_a_made_up_address():
    from arasent._modidx import d

    assert d["settings"]["git_url"] == TOOL["read_address"]() and "github.io" not in d["settings"]["doc_host"]
