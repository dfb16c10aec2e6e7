"""The built-in features."""

import smd_core as smd


@smd.hookimpl
def smd_features() -> dict[str, object]:
    from . import energy

    return {"lef": energy.lef, "mler": energy.mler, "med": energy.med}
