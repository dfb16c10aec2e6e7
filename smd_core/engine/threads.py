"""The engine's threads: spreading chunks over cores, decoding ahead, and keeping up with a pipe."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import TypeVar

import numpy as np

from smd_core import blas
from smd_core.audio.blocks import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")

_GATHER_SECONDS = 0.1
_QUEUED_BLOCKS = 64
_BLOCKS_AHEAD = 48  # about a chunk, so that the decoder never waits while the features run


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[Result]:
    """Like `map`, on `jobs` threads. It reads only `jobs` items ahead, and limits BLAS."""
    with closing(_map(function, items, jobs)) as results:
        while True:
            with blas.one_thread():
                ready = list(islice(results, 1))
            if not ready:
                return
            yield ready.pop()


def _map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result, None, None]:
    if jobs <= 1:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    with ThreadPoolExecutor(jobs) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            while running and (len(running) > jobs or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, made on another thread while the caller works on those before."""
    from concurrent.futures import ThreadPoolExecutor

    def take() -> list[Item]:
        return list(islice(items, 1))

    pool = ThreadPoolExecutor(1)
    try:
        coming = deque(pool.submit(take) for _ in range(_BLOCKS_AHEAD))
        while ready := coming.popleft().result():
            coming.append(pool.submit(take))
            yield ready.pop()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def gathered(blocks: Iterable[Floats], most: int) -> Iterator[Floats]:
    """Read blocks on a thread, and join those that arrive within 0.1 s, up to `most` samples.

    A live source then gets small chunks and a short delay, and a piped file gets large, efficient
    ones.
    """
    arrivals: queue.Queue[Floats | BaseException | None] = queue.Queue(_QUEUED_BLOCKS)
    abandoned = threading.Event()

    def read() -> None:
        try:
            for block in blocks:
                arrivals.put(block)
                if abandoned.is_set():
                    return
            arrivals.put(None)
        except BaseException as error:
            arrivals.put(error)

    threading.Thread(target=read, daemon=True).start()
    try:
        batch: list[Floats] = []
        size, deadline = 0, 0.0
        while True:
            try:
                arrival = arrivals.get(
                    timeout=max(0, deadline - time.monotonic()) if batch else None
                )
            except queue.Empty:
                arrival = batch[0][:0]
            if not isinstance(arrival, np.ndarray):
                break
            if not batch:
                deadline = time.monotonic() + _GATHER_SECONDS
            batch.append(arrival)
            size += len(arrival)
            if size >= most or time.monotonic() >= deadline:
                yield np.concatenate(batch)
                batch, size = [], 0
        yield from batch
        if arrival is not None:
            raise arrival
    finally:
        abandoned.set()
        if arrivals.full():
            arrivals.get()
