"""Keeping freed memory for the next chunk."""

import ctypes
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


@cache
def keep_freed_memory(total: int = 32 << 20) -> None:
    """Tell glibc to reuse up to `total` bytes of freed arrays.

    Otherwise it returns their pages to the system after each window, and getting them back
    nearly doubles the time of the EMD features.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, total // 2)
        mallopt(_M_TRIM_THRESHOLD, total)
