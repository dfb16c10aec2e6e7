"""Keeping BLAS to one thread.

smd shares out the cores itself. Features' matrix products are small and many, so more BLAS threads
would mostly spin, at up to four times the CPU time.
"""

import os
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def start_no_threads() -> None:
    """For a process of smd's own, before it imports NumPy. The user's settings stand."""
    for variable in _VARIABLES:
        os.environ.setdefault(variable, "1")


def one_thread() -> AbstractContextManager[object]:
    """For the length of a `with` block, in any process."""
    limit: AbstractContextManager[object] = _pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
