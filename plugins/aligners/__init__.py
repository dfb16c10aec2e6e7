"""The built-in aligner."""

from collections.abc import Callable

import smd_core as smd


@smd.hookimpl
def smd_aligners() -> dict[str, Callable[..., "smd.Aligner"]]:
    from .auto import Auto

    return {"auto": Auto}
