"""Compiling and caching numba kernels, with a notice while the user waits."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them use vector instructions.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
}


def step(function: Function) -> Function:
    """A function that only kernels call. It is compiled and cached as part of them."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def kernel(signature: str) -> Callable[[Function], Function]:
    """Load a function's machine code from numba's cache, or else compile it and keep it there.

    numba keeps it beside the source or, where that is read-only, in the user's cache folder.
    """

    def load(function: Function) -> Function:
        compiled = numba.njit(**_OPTIONS)(function)
        try:
            compiled.enable_caching()
            notice = _Notice("this takes a few seconds, once")
        except RuntimeError:  # no folder can be written
            notice = _Notice("set NUMBA_CACHE_DIR to a writable folder to do this only once")
        with event.install_listener("numba:compile", notice):
            compiled.compile(signature)
        compiled.disable_compile()
        return cast(Function, compiled)

    return load


class _Notice(event.Listener):
    def __init__(self, remark: str) -> None:
        self.text = f"smd: compiling a kernel; {remark}\n"

    def on_start(self, _: object) -> None:
        sys.stderr.write(self.text)
        self.text = ""

    def on_end(self, _: object) -> None:
        pass
