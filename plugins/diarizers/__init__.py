"""The built-in diarizer."""

import smd_core as smd


@smd.hookimpl
def smd_diarizers() -> dict[str, object]:
    from .auto import auto

    return {"auto": auto}
