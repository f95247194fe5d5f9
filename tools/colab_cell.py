"""Give each of the project's notebooks its first cell, which installs the package on Colab.

With --address, first set the Repository in pyproject.toml from this clone's remote. The cell then installs from
there. With no address it installs from an upload.
"""

import argparse
import re
import subprocess
import tomllib
from pathlib import Path

import nbformat

from arasent.core.notebooks import project_notebooks

ROOT = Path(__file__).parents[1]
SETTINGS = ROOT / "pyproject.toml"

_START = """\
#| hide
if "google.colab" in str(get_ipython()) and not get_ipython().getoutput("command -v arasent"):
"""
_FROM_UPLOAD = """\
    uploads = get_ipython().getoutput("ls -d ./arasent*.whl ./arasent*.zip ./arasent*/ 2> /dev/null")
    assert uploads, "In the Files pane, upload arasent's wheel, or its clone as arasent.zip. Then Run All again."
    log = get_ipython().getoutput(f"{pip} install '{{uploads[0]}}[all]'").n
"""
_FROM_ADDRESS = """\
    log = get_ipython().getoutput("{pip} install 'arasent[all] @ git+{address}'").n
"""
_CHECK = """\
    assert "Successfully installed" in log, log\
"""
# Colab offers a restart only after a command that starts with "pip install" and prints "Successfully installed",
# which --quiet hides (colabtools, google/colab/_pip.py). Its offer does not stop Run All, so this line does.
_RESTART = """
    assert "uninstalled" not in log, "Libraries were upgraded. Choose Runtime, Restart session and run all."\
"""

# https://user:token@host/path, ssh://git@host:22/path and git@host:path
_REMOTE = re.compile(
    r"(?:https?://(?:[^/]*@)?(?P<web>[\w.-]+(?::\d+)?)/"
    r"|(?:ssh|git)://(?:[^/]*@)?(?P<ssh>[\w.-]+)(?::\d+)?/"
    r"|(?:[^/]*@)?(?P<short>[\w.-]{2,}):(?!//))"
    r"(?P<path>\w[\w./-]*?)(?:\.git)?/?(?:[?#].*)?"
)


def colab_cell(address: str, notebook: str = "") -> str:
    "The cell's source in a notebook, for an address that may be empty."
    source = _START + (_FROM_ADDRESS if address else _FROM_UPLOAD) + _CHECK
    if notebook == "colab.ipynb":  # it works in another process, so it needs no restart, nor the offer of one
        return source.format(pip="python3 -m pip", address=address)
    return source.format(pip="pip", address=address) + _RESTART


def public_address(remote: str) -> str:
    "The https address of a git remote, without the user name, password or token that it may hold."
    found = _REMOTE.fullmatch(remote)
    if not found:
        raise SystemExit("This clone has no remote on a server: publish it, and run `git remote add origin ADDRESS`.")
    return f"https://{found['web'] or found['ssh'] or found['short']}/{found['path']}"


def read_address() -> str:
    "The address in pyproject.toml."
    urls = tomllib.loads(SETTINGS.read_text(encoding="utf-8"))["project"]["urls"]
    return str(urls.get("Repository", ""))


def set_address() -> None:
    "Write the address of the clone's remote into pyproject.toml."
    remote = subprocess.run(["git", "ls-remote", "--get-url"], cwd=ROOT, capture_output=True, text=True).stdout
    address = public_address(remote.strip())
    line = f'Repository = "{address}"'
    settings = re.sub(r"(?m)^(Repository =|# `make address`).*", line, SETTINGS.read_text(encoding="utf-8"))
    SETTINGS.write_text(settings, encoding="utf-8")
    print(f"The notebooks now install from {address}")


def write_cells() -> None:
    "Add or replace the cell wherever it differs."
    address = read_address()
    for saved in project_notebooks():
        source = colab_cell(address, saved.path.name)
        if saved.code.get(1) == source:
            continue
        notebook = nbformat.read(saved.path, nbformat.NO_CONVERT)
        if saved.has_colab_cell:
            notebook.cells[0].source = source
        else:
            notebook.cells.insert(0, nbformat.v4.new_code_cell(source))
        nbformat.write(notebook, saved.path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", action="store_true", help="set the address from this clone's remote")
    if parser.parse_args().address:
        set_address()
    write_cells()
