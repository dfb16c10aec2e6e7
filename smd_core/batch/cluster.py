"""Jobs on the workers of a Dask scheduler, which share the inputs' and outputs' storage."""

import functools
import pickle
import warnings
from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import cloudpickle

from smd_core.batch.job import Event, Job, Outcome, Task, failure
from smd_core.errors import SmdWarning, UsageError

AHEAD = 10_000  # jobs that the scheduler holds at a time


def on_cluster(task: Task, jobs: Sequence[Job], address: str) -> Generator[Event, None, None]:
    try:
        import distributed
    except ImportError:
        raise UsageError("a cluster needs Dask: pip install 'smd-core[cluster]'") from None
    dask: Any = distributed  # it has few annotations
    try:
        client = dask.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from None

    with client:
        if not client.nthreads():
            warnings.warn(f"{address} has no workers yet; waiting", SmdWarning, stacklevel=1)
        shared = client.submit(bytes, cloudpickle.dumps(task), pure=False)
        waiting = iter(jobs)
        running: dict[object, Job] = {}
        finished = dask.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for job in islice(waiting, count):
                recording = job.input._replace(path=job.input.path.absolute())
                order = pickle.dumps(replace(job, input=recording))
                future = client.submit(_perform, shared, order, pure=False)
                running[future] = job
                finished.add(future)

        submit(AHEAD)
        for future in finished:
            job = running.pop(future)
            try:
                outcome = future.result()
            except dask.KilledWorker:
                outcome = Outcome(failure=failure(job.input, "its workers crashed each time"))
            except dask.CancelledError:
                raise ConnectionError(f"lost the Dask scheduler at {address}") from None
            submit(1)
            yield job, outcome


def _perform(shared: bytes, order: bytes) -> Outcome:
    task = _load(shared)
    if not task.staging.is_dir():
        raise UsageError(f"the cluster's workers do not see {task.ledger.folder}; share it")
    return task.perform(pickle.loads(order))


@functools.lru_cache(maxsize=2)
def _load(shared: bytes) -> Task:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    task: Task = pickle.loads(shared)
    return task
