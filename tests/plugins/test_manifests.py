"""Each manifest, loaded by the toolkit that it is for."""

import json
import random
import shutil

import numpy as np
import pytest
import soundfile

import smd_core as smd
from smd_core.formats import find_format
from smd_core.registry import as_registry

RATE = 22050
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")


def make_row(id, suffix=".flac", channels=1, bits=16, frames=RATE + 1, **fields):
    return {
        "id": id,
        "path": f"speech/{id}{suffix}",
        "source": "/in/é \udcff.mp3",
        "recording": id.partition("-")[0],
        "start": 5.0,
        "end": 6.0,
        "duration": 1.0,
        "label": "speech",
        "confidence": 0.9,
        "level": -20.0,
        "chapter": None,
        "sample_rate": RATE,
        "channels": channels,
        "frames": frames,
        "bits": bits,
    } | fields


ROWS = [
    make_row("rec10-00001", ".wav"),
    make_row("rec10-00002", channels=2, bits=24, frames=12347, chapter="One"),
    make_row("rec1-00001", ".wav", channels=2, label='="a"\nb'),
    make_row("rec1_Test-00001"),
]


def write(name, rows, folder):
    for path, lines in find_format(smd.ManifestFormat, name, as_registry()).write(rows, folder):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with (folder / path).open("w", encoding="utf-8", newline="") as file:
            file.writelines(lines)


def make_corpus(name, folder):
    (folder / "speech").mkdir(parents=True)
    for row in ROWS:
        samples = np.full((row["frames"], row["channels"]), 0.25)
        soundfile.write(folder / row["path"], samples, RATE, f"PCM_{row['bits']}")
    write(name, ROWS, folder)
    return folder


@needs_ffmpeg
@pytest.mark.parametrize("name", ["plain", "it's $HOME; `a` é", "two\nlines ~ 100% \\"])
def test_kaldiio_gets_every_sample_as_mono_16_bit(tmp_path, name):
    kaldiio = pytest.importorskip("kaldiio")
    data = make_corpus("kaldi", tmp_path / name) / "kaldi"
    assert "~" not in (data / "wav.scp").read_text()
    clips = kaldiio.load_scp(str(data / "wav.scp"), segments=str(data / "segments"))
    assert len(clips) == len(ROWS)
    for row in ROWS:
        rate, samples = clips[row["id"]]
        assert (rate, samples.dtype, samples.shape) == (RATE, np.int16, (row["frames"],))
        assert set(samples) == {8192}


def test_kaldi_needs_no_program_for_mono_16_bit_wav(tmp_path):
    write("kaldi", ROWS[:1], tmp_path)
    expected = f"rec10-00001 {tmp_path}/speech/rec10-00001.wav\n"
    assert (tmp_path / "kaldi/wav.scp").read_text() == expected


def test_kaldi_files_are_in_byte_order_by_clip_and_by_speaker(tmp_path):
    rng = random.Random(0)
    names = sorted({"".join(rng.choices("aB1_", k=rng.randint(1, 3))) for _ in range(60)})
    rng.shuffle(names)
    ids = [f"{name}-{number}" for name in names for number in (9, 10)]
    write("kaldi", [make_row(id, label="a\nb") for id in ids], tmp_path)
    files = {path.name: path.read_text().splitlines() for path in (tmp_path / "kaldi").iterdir()}
    speakers = [line.split() for line in files.pop("spk2utt")]
    for lines in files.values():
        assert [line.split()[0] for line in lines] == sorted(ids)
    assert [speaker for speaker, *_ in speakers] == sorted(names)
    assert [f"{id} {speaker}" for speaker, *own in speakers for id in own] == files["utt2spk"]


@needs_ffmpeg
def test_lhotse_imports_the_kaldi_directory(tmp_path):
    lhotse = pytest.importorskip("lhotse")
    data = make_corpus("kaldi", tmp_path) / "kaldi"
    recordings, supervisions, _ = lhotse.load_kaldi_data_dir(data, RATE)
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    assert [recordings[row["id"]].num_samples for row in ROWS] == [row["frames"] for row in ROWS]
    assert supervisions["rec10-00002"].speaker == "rec10"


def test_lhotse_validates_and_cuts_its_manifests(tmp_path):
    lhotse = pytest.importorskip("lhotse")
    data = make_corpus("lhotse", tmp_path / "a b") / "lhotse"
    recordings = lhotse.load_manifest(data / "recordings.jsonl")
    supervisions = lhotse.load_manifest(data / "supervisions.jsonl")
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    cuts = lhotse.CutSet.from_manifests(recordings, supervisions)
    for cut, row in zip(cuts, ROWS, strict=True):
        assert cut.load_audio().shape == (row["channels"], row["frames"])
        assert (cut.supervisions[0].label, cut.supervisions[0].source_start) == (row["label"], 5)


def test_nemo_lines_are_ascii_and_describe_whole_clips(tmp_path):
    lines = (make_corpus("nemo", tmp_path) / "nemo.jsonl").read_text("ascii").splitlines()
    for entry, row in zip(map(json.loads, lines), ROWS, strict=True):
        info = soundfile.info(tmp_path / entry.pop("audio_filepath"))
        assert entry == {"duration": info.duration, "label": row["label"], "text": ""}


def test_datasets_loads_every_clip_with_its_metadata(tmp_path):
    datasets = pytest.importorskip("datasets")
    folder = make_corpus("audiofolder", tmp_path / "corpus")
    for other in ("kaldi", "lhotse", "nemo"):
        write(other, ROWS, folder)
    options = {"data_dir": str(folder), "cache_dir": str(tmp_path / "cache")}
    files = datasets.load_dataset_builder("audiofolder", **options).config.data_files
    assert list(files) == ["train"]
    assert {f"{folder}/{row['path']}" for row in ROWS} < set(files["train"])
    pytest.importorskip("torchcodec")
    rows = datasets.load_dataset("audiofolder", **options)["train"].data.to_pylist()
    assert [(row["audio"]["path"], row["label"]) for row in rows] == [
        (f"{folder}/{row['path']}", row["label"]) for row in ROWS
    ]
    assert [row["chapter"] for row in rows] == ["", "One", "", ""]


@pytest.mark.parametrize("name", ["kaldi", "lhotse", "nemo", "audiofolder"])
def test_an_empty_corpus_gives_empty_files(tmp_path, name):
    write(name, [], tmp_path)
    assert {path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()} == {0}
