"""Install gensim on Python 3.14 or later, for which it has no wheel: python tools/build_gensim.py

Its source archive holds C files from an old Cython, which no longer compile. We delete them, so that its own build
writes them again from the .pyx files. This needs Cython, setuptools and a C++ compiler.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

VERSION = "4.4.0"
PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = ["--no-deps", "--no-build-isolation"]


def unpacked_source(folder: Path) -> Path:
    "Download the source archive into `folder`, and unpack it there."
    subprocess.run([*PIP, "download", *ALONE, "--no-binary=gensim", "--dest", folder, f"gensim=={VERSION}"], check=True)
    with tarfile.open(folder / f"gensim-{VERSION}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / f"gensim-{VERSION}"


def delete_lines(path: Path, word: str) -> None:
    lines = path.read_text("utf-8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if word not in line), "utf-8")


def prepare(source: Path) -> None:
    "Delete the old C files, and leave out the edit distance, whose .pyx file the archive lacks."
    for generated in [*source.glob("gensim/**/*.c"), *source.glob("gensim/**/*.cpp")]:
        generated.unlink()
    delete_lines(source / "setup.py", "fastss")
    delete_lines(source / "gensim/similarities/__init__.py", "levenshtein")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        source = unpacked_source(Path(scratch))
        prepare(source)
        # Its inner loops call BLAS, so more optimisation would only slow the build.
        flags = {"CFLAGS": "-O1", "CXXFLAGS": "-O1"}
        subprocess.run([*PIP, "install", *ALONE, source], env=os.environ | flags, check=True)
