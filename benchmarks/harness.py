"""Run each contender in a process of its own, so that neither warms a cache for the other."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import Any

Record = dict[str, Any]
_GB = 1e9 if sys.platform == "darwin" else 1e9 / 1024


@contextmanager
def timed(record: Record, name: str = "seconds") -> Iterator[None]:
    "Put the wall time of a block into `record`."
    started = time.perf_counter()
    yield
    record[name] = time.perf_counter() - started


def _with_peak(function: Callable[..., Record], *arguments: Any) -> Record:
    record = function(*arguments)
    return record | {"peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _GB}


def run_alone(function: Callable[..., Record], *arguments: Any) -> Record:
    "The record that `function` returns in a new process, with that process's peak memory."
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


# A child's peak memory starts from its parent's size, so a small process stands between us and the command.
_WATCH = """import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)"""


def run_command(command: Sequence[str], threads: int = 1) -> tuple[float, float, str]:
    "The seconds, peak GB and output of a command, with a cache in the working folder."
    environment = os.environ | {"ARASENT_CACHE": str(Path("cache").absolute()), "OMP_NUM_THREADS": str(threads)}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)  # so that the command can import these scripts
    done = subprocess.run([sys.executable, "-c", _WATCH, *command], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    said, seconds, peak = f"- {done.stdout}".rsplit(maxsplit=2)
    return float(seconds), int(peak) / _GB, said
