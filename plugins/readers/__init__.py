"""The built-in readers."""

import smd_core as smd


@smd.hookimpl
def smd_readers() -> dict[str, object]:
    from . import arrays, compressed, pcm

    return {
        "soundfile": pcm.READER,
        "pyav": compressed.READER,
        "array": arrays.READER,
    }
