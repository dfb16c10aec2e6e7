"""Keeping freed memory for the next chunk."""

import ctypes
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_LARGEST_KEPT = 16 << 20  # bytes


@cache
def keep_freed_memory(total: int = 2 * _LARGEST_KEPT) -> None:
    """Tell glibc to reuse the memory of freed arrays, as it does once it has freed a large one.

    Otherwise it returns their pages to the system after each window, and getting them back
    nearly doubles the time of the EMD features.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT)
        mallopt(_M_TRIM_THRESHOLD, total)
