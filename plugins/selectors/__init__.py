"""The built-in selectors."""

import smd_core as smd


@smd.hookimpl
def smd_selectors() -> dict[str, object]:
    from .ilfs import Ilfs

    return {"ilfs": Ilfs}
