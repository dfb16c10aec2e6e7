"""The built-in writers."""

import smd_core as smd


@smd.hookimpl
def smd_writers() -> dict[str, object]:
    from . import audacity

    return {"audacity": smd.LabelFormat(".labels.txt", audacity.write, audacity.read)}
