"""The built-in steps."""

import smd_core as smd


@smd.hookimpl
def smd_steps() -> dict[str, object]:
    from .repeats.step import repeats
    from .speakers.step import speakers

    return {"repeats": repeats, "speakers": speakers}
