"""The built-in writers."""

import smd_core as smd


@smd.hookimpl
def smd_writers() -> dict[str, object]:
    from . import (
        audacity,
        json_labels,
        kaldi,
        manifests,
        peers,
        players,
        rttm,
        spreadsheet,
        textgrid,
    )
    from .audio import AUDIO_FORMATS

    return {
        "audacity": smd.LabelFormat(".labels.txt", audacity.write, audacity.read),
        "csv": smd.LabelFormat(".csv", spreadsheet.write, spreadsheet.read),
        "json": smd.LabelFormat(".json", json_labels.write, json_labels.read),
        "rttm": smd.LabelFormat(".rttm", rttm.write, rttm.read),
        "textgrid": smd.LabelFormat(".TextGrid", textgrid.write, textgrid.read),
        "vtt": smd.LabelFormat(".vtt", players.write_vtt),
        "chapters": smd.LabelFormat(".ffmetadata", players.write_chapters),
        "ina": smd.LabelFormat(".ina.csv", peers.write_ina, peers.read_ina),
        "pyaudioanalysis": smd.LabelFormat(
            ".segments", peers.write_pyaudioanalysis, peers.read_pyaudioanalysis
        ),
        "kaldi": smd.ManifestFormat(kaldi.write),
        "lhotse": smd.ManifestFormat(manifests.write_lhotse),
        "nemo": smd.ManifestFormat(manifests.write_nemo),
        "audiofolder": smd.ManifestFormat(manifests.write_audiofolder),
        **AUDIO_FORMATS,
    }
