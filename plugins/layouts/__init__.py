"""The built-in layouts of an export."""

import smd_core as smd


@smd.hookimpl
def smd_layouts() -> dict[str, object]:
    from . import files, ljspeech, parquet, webdataset

    return {
        "files": smd.Layout(files.write, takes_manifests=True),
        "ljspeech": smd.Layout(
            ljspeech.write, ["text"], audio_format="wav", mono=True, bits=16, takes_manifests=True
        ),
        "webdataset": smd.Layout(webdataset.write),
        "parquet": smd.Layout(parquet.write, uint64=True),
    }
