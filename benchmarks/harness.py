"""Run each contender in a process of its own, so that neither warms a cache for the other."""

import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any

Record = dict[str, Any]


@contextmanager
def timed(record: Record, name: str = "seconds") -> Iterator[None]:
    "Put the wall time of a block into `record`."
    started = time.perf_counter()
    yield
    record[name] = time.perf_counter() - started


def _with_peak(function: Callable[..., Record], *arguments: Any) -> Record:
    record = function(*arguments)
    unit = 1 if sys.platform == "darwin" else 1024
    return record | {"peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9}


def run_alone(function: Callable[..., Record], *arguments: Any) -> Record:
    "The record that `function` returns in a new process, with that process's peak memory."
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()
