"""The built-in writers."""

import smd_core as smd


@smd.hookimpl
def smd_writers() -> dict[str, object]:
    from . import (
        audacity,
        audiofolder,
        json_labels,
        kaldi,
        lhotse,
        nemo,
        peers,
        players,
        rttm,
        spreadsheet,
        textgrid,
    )
    from .audio import AUDIO_FORMATS

    every_layout = ("files", "tar", "offsets")
    return {
        "audacity": smd.LabelFormat(".labels.txt", audacity.write, audacity.read),
        "csv": smd.LabelFormat(".csv", spreadsheet.write, spreadsheet.read),
        "tsv": smd.LabelFormat(".tsv", spreadsheet.write_tsv, spreadsheet.read),
        "json": smd.LabelFormat(".json", json_labels.write, json_labels.read),
        "rttm": smd.LabelFormat(".rttm", rttm.write, rttm.read),
        "textgrid": smd.LabelFormat(".TextGrid", textgrid.write, textgrid.read),
        "srt": smd.LabelFormat(".srt", players.write_srt, players.read, last_resort=True),
        "vtt": smd.LabelFormat(".vtt", players.write_vtt, players.read, last_resort=True),
        "lrc": smd.LabelFormat(".lrc", players.write_lrc, players.read, last_resort=True),
        "chapters": smd.LabelFormat(".ffmetadata", players.write_chapters),
        "ina": smd.LabelFormat(".ina.csv", peers.write_ina, peers.read_ina),
        "pyaudioanalysis": smd.LabelFormat(
            ".segments", peers.write_pyaudioanalysis, peers.read_pyaudioanalysis
        ),
        "kaldi": smd.ManifestFormat(kaldi.write, layouts=every_layout),
        "lhotse": smd.ManifestFormat(lhotse.write, by_recording=True, layouts=every_layout),
        "nemo": smd.ManifestFormat(nemo.write, by_recording=True, layouts=every_layout),
        "audiofolder": smd.ManifestFormat(audiofolder.write),
        **AUDIO_FORMATS,
    }
