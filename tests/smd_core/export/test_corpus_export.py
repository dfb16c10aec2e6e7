import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
import yaml
from scipy.signal import resample_poly

import smd_core as smd
from smd_core.clips import stored_audio
from smd_core.export import selection
from smd_core.export.destination import Destination
from smd_core.export.exporter import export
from smd_plugins.layouts import webdataset as webdataset_shard

LAYOUTS = ["files", "webdataset", "parquet"]
SMALL = {"split": "train=0.8,test=0.2", "shard_size": 0.03}
# Runs the command, and kills it as it reads the 25th clip.
KILLED = """
import itertools, os, signal
from smd_core.cli import main
from smd_core.export.encoded_clip import EncodedClip
count = itertools.count(1)
def counted(read):
    return lambda *given: signal.raise_signal(9) if next(count) == 25 else read(*given)
EncodedClip.read, EncodedClip.append_to = map(counted, (EncodedClip.read, EncodedClip.append_to))
main()
"""


def members(folder):
    found = {}
    for path in sorted(folder.glob("*/*.tar")):
        with tarfile.open(path) as tar:
            found |= {member.name: tar.extractfile(member).read() for member in tar}
    return found


def objects(s3, bucket):
    """The bytes of each object below v1/."""
    keys = [entry["Key"] for entry in s3.list_objects_v2(Bucket=bucket)["Contents"]]
    return {key[3:]: s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys}


def kill_an_export(corpus, out, layout, tmp_path):
    words = ["-o", out, "--layout", layout, "--split", SMALL["split"], "--shard-size", "0.03"]
    command = [sys.executable, "-c", KILLED, "corpus", "export", corpus.folder, *words]
    killed = subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert killed.returncode == -signal.SIGKILL


@pytest.fixture
def reads(monkeypatch):
    """The ids of the clips whose audio is read."""
    ids = []

    def noted(read):
        return lambda clip, *file: ids.append(clip.row["id"]) or read(clip, *file)

    for name in ("read", "append_to"):
        monkeypatch.setattr(smd.EncodedClip, name, noted(getattr(smd.EncodedClip, name)))
    return ids


@pytest.fixture(scope="module")
def real(sample, tmp_path_factory):
    """One corpus in each layout, of three recordings. One's name is not UTF-8."""
    folder = tmp_path_factory.mktemp("private")
    samples, rate = soundfile.read(sample, frames=12 * 48000, dtype="int16")
    (folder / "in").mkdir()
    for index, name in enumerate(["a", "b", os.fsdecode(b"caf\xe9")]):
        with (folder / "in" / f"{name}.wav").open("wb") as file:
            soundfile.write(file, samples[index * 4 * rate :][: 4 * rate], rate, format="WAV")
        (folder / "in" / f"{name}.labels.txt").write_text("0\t1.5\tspeech\n2\t4\tmusic\n")
    for layout in ("files", "tar", "offsets"):
        smd.export_clips(folder / "in", folder / layout, spans=folder / "in", layout=layout, jobs=1)
    return folder


def test_the_command_writes_a_filtered_corpus(make_corpus, cli, tmp_path):
    corpus = make_corpus()
    result = cli("corpus", "export", corpus.folder, "-o", tmp_path / "out", "--keep", "snr >= 20")
    expected = {clip.id: clip.path.read_bytes() for clip in corpus if clip.snr >= 20}
    assert {clip.id: clip.path.read_bytes() for clip in smd.Corpus(tmp_path / "out")} == expected
    assert len(list((tmp_path / "out").rglob("*.flac"))) == len(expected)
    assert result.stdout.startswith(f"{len(expected)} clips in ")
    assert f"left out {60 - len(expected)}" in result.stdout


@pytest.mark.parametrize("name", ["a.flac", "z" * 100, "z" * 101, "é.wav"])
@pytest.mark.parametrize("size", [0, 123_457, 8**11 - 1, 8**11])
def test_a_tar_header_is_the_standard_librarys(name, size):
    member = tarfile.TarInfo(name)
    member.size = size
    assert webdataset_shard.header(name, size) == member.tobuf()


@pytest.mark.quick
def test_shards_are_filled_and_shuffled_by_the_seed(make_corpus, tmp_path):
    corpus, orders = make_corpus(), []
    for seed in (0, 1):
        corpus.export(tmp_path / str(seed), layout="webdataset", shard_size=0.05, seed=seed)
        orders.append([name for name in members(tmp_path / str(seed)) if name.endswith(".flac")])
    *full, last = (path.stat().st_size for path in sorted(tmp_path.glob("0/train/*")))
    assert full and all(35_000 < size <= 50_000 for size in full) and last <= 50_000
    assert sorted(orders[0]) == sorted(orders[1]) not in orders and orders[0] != orders[1]
    assert len({name.split("-")[0] for name in orders[0][:10]}) > 4


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_killed_export_resumes_to_the_same_bytes(make_corpus, layout, contents, reads, tmp_path):
    corpus, out = make_corpus(), tmp_path / "out"
    kill_an_export(corpus, out, layout, tmp_path)
    assert not (out / "README.md").exists()
    assert corpus.export(out, layout=layout, **SMALL).resumed
    assert 35 < len(reads) < 50
    make_corpus(name="elsewhere").export(tmp_path / "whole", layout=layout, **SMALL)
    assert contents(out) == contents(tmp_path / "whole")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_killed_upload_resumes(make_corpus, layout, s3, bucket, contents, reads, tmp_path):
    corpus, out = make_corpus(), f"s3://{bucket}/v1/"
    kill_an_export(corpus, out, layout, tmp_path)
    corpus.export(out, layout=layout, **SMALL)
    assert 35 < len(reads) < 60
    corpus.export(tmp_path / "whole", layout=layout, **SMALL)
    assert objects(s3, bucket) == contents(tmp_path / "whole")


def test_dropped_uploads_are_tried_again(make_corpus, s3, bucket, relay, contents, tmp_path):
    corpus, relay.drops = make_corpus(), 2
    corpus.export(f"s3://{bucket}/v1", layout="webdataset")
    corpus.export(tmp_path / "whole", layout="webdataset")
    assert relay.drops == 0
    assert objects(s3, bucket) == contents(tmp_path / "whole")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_finished_export_is_left_alone_or_mended(make_corpus, layout, contents, tmp_path):
    corpus, out = make_corpus(), tmp_path / "out"
    corpus.export(out, layout=layout, **SMALL)
    (out / "README.md").write_text("with my licence")
    whole, times = contents(out), {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    corpus.export(out, layout=layout, **SMALL)
    assert times == {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    lost, *others = (out / name for name in whole if "/" in name)
    lost.unlink()
    for cut in others:
        os.truncate(cut, 100)
    corpus.export(out, layout=layout, **SMALL)
    assert contents(out) == whole


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_system_that_is_no_object_store(make_corpus, layout, contents, tmp_path):
    corpus = make_corpus(4)
    corpus.export(f"file://{tmp_path}/url", layout=layout, shard_size=0.03)
    corpus.export(tmp_path / "folder", layout=layout, shard_size=0.03)
    assert contents(tmp_path / "url") == contents(tmp_path / "folder")


def test_a_file_system_without_sendfile(make_corpus, contents, tmp_path, monkeypatch):
    corpus = make_corpus(2)
    corpus.export(tmp_path / "with", layout="webdataset")
    monkeypatch.setattr(
        os, "sendfile", Mock(side_effect=OSError(errno.EINVAL, "no")), raising=False
    )
    corpus.export(tmp_path / "without", layout="webdataset")
    assert contents(tmp_path / "with") == contents(tmp_path / "without")


def test_nothing_is_overwritten(make_corpus, contents, tmp_path):
    corpus, out = make_corpus(), tmp_path / "out"
    (out / ".git").mkdir(parents=True)
    corpus.export(out, layout="webdataset")
    before = contents(tmp_path)
    for options in ({"seed": 1}, {"keep": "snr > 3"}, {"layout": "parquet"}):
        with pytest.raises(smd.UsageError, match="other clips or with other options"):
            corpus.export(out, **{"layout": "webdataset"} | options)
    with pytest.raises(smd.UsageError, match="is not empty"):
        corpus.export(corpus.folder)
    assert contents(tmp_path) == before
    with pytest.raises(smd.UsageError, match="other clips"):
        make_corpus(last={"snr": 41}).export(out, layout="webdataset")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "snt > 1"}, "did you mean 'snr'"),
        ({"keep": "snr > 99"}, "no clip passes"),
        ({"keep": "label = 3"}, "in the condition"),
        ({"layout": "parket"}, "did you mean 'parquet'"),
        ({"manifests": "lotse"}, "did you mean 'lhotse'"),
        ({"manifests": "lhotse", "layout": "parquet"}, "is for --layout files"),
        ({"split_by": "speaker"}, "needs --split"),
        ({"split": "a=0.5,b=0.5", "split_by": "speakr"}, "did you mean 'speaker'"),
        ({"audio_format": "flack"}, "did you mean 'flac'"),
        ({"sample_rate": 22}, "a sample rate is from"),
        ({"layout": "ljspeech"}, "needs the column 'text'"),
        ({"layout": "ljspeech", "audio_format": "mp3"}, "holds only wav"),
        ({"shard_size": 0}, "above 0"),
        ({"out": "https://me:secret@127.0.0.1/x"}, "^https://127.0.0.1/x can only be read"),
        ({"out": "s3://me:secret@bucket/x"}, "^s3://bucket/x: credentials go in"),
        ({"out": Path("s3://bucket/x")}, "given as a string"),
    ],
)
def test_a_wrong_call_writes_nothing(make_corpus, options, message, s3, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(smd.SmdError, match=message):
        make_corpus(2).export(**{"out": "out"} | options)
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


def test_a_missing_bucket_is_one_line_and_is_not_made(make_corpus, s3, cli):
    result = cli("corpus", "export", make_corpus(1).folder, "-o", "s3://no-such-bucket/v1")
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert "cannot write to s3://no-such-bucket/v1" in result.stderr
    assert "no-such-bucket" not in [entry["Name"] for entry in s3.list_buckets()["Buckets"]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_damaged_clips_are_all_named_and_nothing_is_written(make_corpus, layout, cli, tmp_path):
    corpus = make_corpus(2)
    *_, missing, empty, short = corpus
    missing.path.unlink()
    os.truncate(empty.path, 0)
    os.truncate(short.path, short.file_size // 2)
    result = cli("corpus", "export", corpus.folder, "-o", tmp_path / "out", "--layout", layout)
    assert result.returncode == 1 and not (tmp_path / "out").exists()
    assert all(clip.id in result.stderr for clip in (missing, empty, short))
    assert result.stderr.count("\n") == 3 and "3 of the clips cannot be read" in result.stderr
    done = corpus.export(tmp_path / "out", layout=layout, keep=f"id < '{missing.id}'")
    assert done.stats.total.clips == 7


@pytest.mark.parametrize("options", [{}, {"sample_rate": 16000}], ids=["copied", "encoded"])
def test_an_export_that_is_exported_again_shows_its_damage(make_corpus, options, tmp_path):
    make_corpus(2).export(tmp_path / "first", **options)
    first = smd.Corpus(tmp_path / "first")
    assert all(clip.file_size == clip.path.stat().st_size for clip in first)
    *_, short = first
    os.truncate(short.path, short.file_size // 2)
    with pytest.raises(smd.InputError, match=f"{short.id}.flac is damaged"):
        first.export(tmp_path / "second")


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("https://me:secret@radio.example/2020/l%27%C3%A9t%C3%A9.flac?id=7", "l'été.flac"),
        ("s3://bucket/100%25.flac", "100%25.flac"),
        ("/home/me/100%25.flac", "100%25.flac"),
    ],
)
def test_a_source_is_exported_as_its_file_is_named(make_corpus, source, name, tmp_path):
    make_corpus(1, last={"source": source}).export(tmp_path / "out")
    assert name in {clip.source for clip in smd.Corpus(tmp_path / "out")}


def test_a_column_headed_rejected_counts_in_any_case(make_corpus, tmp_path):
    corpus = make_corpus(2, last={"Rejected": True})
    assert corpus.export(tmp_path / "out").stats.total.clips == 9


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_received_corpus_gets_no_file_outside_it_exported(make_corpus, layout, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("secret")
    (make_corpus(1).folder / "link.flac").symlink_to(secret)
    (tmp_path / "corpus/up").symlink_to(tmp_path)
    for path in ("../secret.txt", str(secret), "link.flac", "up/secret.txt"):
        with pytest.raises(smd.InputError, match="leads outside"):
            make_corpus(1, last={"path": path}).export(tmp_path / "out", layout=layout)
    with pytest.raises(smd.InputError, match=r"the id '\.\./x' is not within"):
        make_corpus(1, last={"id": "../x"}).export(tmp_path / "out", layout=layout)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["manifest.jsonl", "recipe.yaml", "splits.json", ".splits.lock"])
def test_a_corpus_s_own_file_cannot_be_a_link_to_another(make_corpus, name, tmp_path):
    corpus = make_corpus(2)
    outside = shutil.copy(corpus.manifest, tmp_path / "outside")
    (corpus.folder / name).unlink(missing_ok=True)
    (corpus.folder / name).symlink_to(outside)
    with pytest.raises(smd.InputError, match="leads outside"):
        corpus.export(tmp_path / "out", split="a=0.5,b=0.5")


@pytest.mark.parametrize("place", ["folder", "file", "s3"])
def test_of_two_exports_at_once_only_one_is_written(
    make_corpus, place, contents, request, tmp_path, monkeypatch
):
    corpus, out = make_corpus(3), f"{'file://' * (place == 'file')}{tmp_path}/out"
    if place == "s3":
        s3, bucket = map(request.getfixturevalue, ("s3", "bucket"))
        out = f"s3://{bucket}/v1"
    # Both find the place empty before either takes it.
    together, claimed = threading.Barrier(2, timeout=60), Destination.claimed
    monkeypatch.setattr(Destination, "claimed", lambda *it: (together.wait(), claimed(*it))[1])
    with ThreadPoolExecutor(2) as pool:
        runs = {keep: pool.submit(corpus.export, out, keep=keep) for keep in ("snr<20", "snr>=20")}
    monkeypatch.setattr(Destination, "claimed", claimed)
    (refused,) = (run.exception() for run in runs.values() if run.exception())
    assert isinstance(refused, smd.UsageError)
    corpus.export(tmp_path / "alone", keep=next(k for k in runs if not runs[k].exception()))
    written = objects(s3, bucket) if place == "s3" else contents(tmp_path / "out")
    assert written == contents(tmp_path / "alone")


def test_the_same_export_is_refused_while_it_is_at_work(make_corpus, tmp_path, monkeypatch):
    corpus = make_corpus(1)
    monkeypatch.setattr("random.uniform", lambda *_: 0)

    def again(seconds):
        with pytest.raises(smd.UsageError, match="another export is at work"):
            corpus.export(tmp_path / "out")

    bar = Mock(extend=Mock(side_effect=again))
    corpus.export(tmp_path / "out", progress=bar)
    assert bar.extend.called


def test_rejected_clips_stay_out_and_are_counted(make_corpus, cli, tmp_path):
    corpus = make_corpus(3, columns=lambda n, i: {"rejected": [True, False, None][n]} if i else {})
    result = cli("corpus", "export", corpus.folder, "-o", tmp_path / "out", "--keep", "start < 4")
    assert "9 clips" in result.stdout
    assert "--keep left out 3; 3 left out (marked rejected)" in result.stdout
    assert not any(clip.get("rejected") for clip in smd.Corpus(tmp_path / "out"))


@pytest.mark.parametrize("stored", ["files", "tar", "offsets"])
@pytest.mark.parametrize(
    ("options", "subtype", "rate", "bits"),
    [
        ({"sample_rate": 22050}, "FLAC", 22050, 16),
        ({"audio_format": "wav"}, "WAV", 24000, 16),
        ({"audio_format": "ogg", "sample_rate": 16000}, "OGG", 16000, None),
    ],
)
def test_audio_is_converted(real, stored, options, subtype, rate, bits, tmp_path):
    smd.Corpus(real / stored).export(tmp_path / "files", **options)
    smd.Corpus(real / stored).export(tmp_path / "shards", layout="webdataset", **options)
    shards = members(tmp_path / "shards")
    for old, new in zip(smd.Corpus(real / "files"), smd.Corpus(tmp_path / "files"), strict=True):
        info, samples = soundfile.info(new.path), soundfile.read(new.path, always_2d=True)[0]
        assert (info.format, info.samplerate, info.frames) == (subtype, rate, new.frames)
        assert (new.sample_rate, new.bits, new.frames) == (rate, bits, round(old.duration * rate))
        expected = resample_poly(old.samples(), rate, old.sample_rate)
        assert np.std(samples - expected) < (0.05 if bits else 0.2) * np.std(expected)
        assert shards[new.path.name] == new.path.read_bytes()
        assert json.loads(shards[f"{new.id}.json"])["frames"] == new.frames


def test_a_conversion_resumes_and_skips_what_needs_none(make_corpus, contents, tmp_path):
    corpus, out = make_corpus(2), tmp_path / "out"
    corpus.export(out, sample_rate=16000)
    whole = contents(out)
    next(iter(smd.Corpus(out))).path.unlink()
    corpus.export(out, sample_rate=16000)
    assert contents(out) == whole
    corpus.export(tmp_path / "same", sample_rate=8000, audio_format="flac")
    pairs = zip(corpus, smd.Corpus(tmp_path / "same"), strict=True)
    assert all(old.path.read_bytes() == new.path.read_bytes() for old, new in pairs)


def test_a_plugin_s_mistake_names_it(make_corpus, tmp_path):
    class Plugin:
        @smd.hookimpl
        def smd_layouts(self):
            return {"mine": smd.Layout(lambda job: job.nothing)}

    corpus = smd.Corpus(make_corpus(1).folder, plugins=[Plugin()])
    with pytest.raises(smd.PluginError, match="the layout mine failed: AttributeError"):
        corpus.export(tmp_path / "out", layout="mine")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_export_works_once_moved_sources_are_found_again(sample, layout, tmp_path):
    source, out = Path(shutil.copy(sample, tmp_path)), tmp_path / "out"
    clips = smd.export_clips(source, tmp_path / "corpus", layout="offsets", jobs=1)
    corpus, moved = smd.Corpus(clips.folder), source.rename(tmp_path / "moved.opus")
    with pytest.raises(smd.InputError, match=r"^\S+opus: the source is missing; run smd clips on"):
        corpus.export(out, layout=layout)
    smd.export_clips(moved, corpus.folder, jobs=1)
    done = corpus.export(out, layout=layout)
    assert done.stats.total.clips == len(clips) and not done.resumed


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_only_a_finished_file_binds_the_output(make_corpus, scheme, tmp_path, monkeypatch):
    out = f"{scheme}{tmp_path}/out"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(smd.EncodedClip, "read", Mock(side_effect=KeyboardInterrupt))
        make_corpus(3).export(out, layout="parquet")
    (tmp_path / "out/train").mkdir(exist_ok=True)
    assert not make_corpus(1).export(out, layout="parquet").resumed
    (tmp_path / "out/README.md").unlink()
    with pytest.raises(smd.UsageError, match="other clips"):
        make_corpus(2).export(out, layout="parquet")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_a_corpus_gives_the_same_export(real, layout, contents, tmp_path):
    exports = []
    for stored in ("files", "tar", "offsets"):
        manifests = ["nemo", "kaldi", "lhotse"] * (layout == "files")
        smd.Corpus(real / stored).export(tmp_path / stored, layout=layout, manifests=manifests)
        files = contents(tmp_path / stored)
        assert not any(b"private" in data for data in files.values())
        exports.append(
            {name: files[name] for name in files.keys() - {"README.md", ".smd-export.json"}}
        )
    assert exports[0] and exports[0] == exports[1] == exports[2]


def test_sources_are_decoded_a_part_at_a_time_and_only_once(real, tmp_path, monkeypatch):
    corpus, decoded, blocks = smd.Corpus(real / "offsets"), [], stored_audio.source_blocks
    noting = Mock(side_effect=lambda row, *_: decoded.append(row["recording"]) or blocks(row, *_))
    monkeypatch.setattr(stored_audio, "source_blocks", noting)
    monkeypatch.setattr(stored_audio, "_last", threading.local())
    monkeypatch.setattr(selection, "PART_CLIPS", 0.1)
    corpus.export(tmp_path / "out", layout="webdataset")
    whole = members(tmp_path / "out")
    assert len(whole) == 12 and len(decoded) == len(set(decoded)) == 3
    (tmp_path / "out/train/train-00000.tar").unlink()
    corpus.export(tmp_path / "out", layout="webdataset")
    assert decoded[3:] == decoded[:1]
    assert members(tmp_path / "out") == whole


def test_an_export_tells_nothing_of_paths_and_credentials(make_corpus, contents, tmp_path):
    source = "https://me:private@private.test/feed/talk.mp3?token=private"
    hidden = {"label": "private", "recording": f"private_{0:016}", "speaker": "Ann private"}
    last = {"source": source, "label": "```", "repeat_of": f"private_{0:016}-00001"}
    corpus = make_corpus(2, last=last, columns=lambda number, _: {} if number else hidden)
    recipe = {
        "smd": "0.2.0",
        "pipeline": "private/my.yaml",
        "clips": {
            "max_duration": 12,
            "spans": "../private/labels",
            "keep": "source NOT LIKE 'C:\\private\\%' AND snr > 5 AND speaker != $$private$$",
            "text": "private/book.epub",
            "steps": ["repeats"],
            "measures": [{"asr": {"model": "/private/model.onnx", "api_key": "private"}}],
        },
        "earlier": [{"smd": "0.1.0", "recordings": ["private_1"]}],
    }
    (corpus.folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    keep = "speaker IS DISTINCT FROM 'Ann private' AND snr NOT IN (7654, 8765) -- private"
    corpus.export(tmp_path / "out", keep=keep, manifests=["kaldi", "lhotse", "nemo"])
    files = contents(tmp_path / "out")
    assert [name for name, data in files.items() if b"private" in data] == []
    assert [name for name, data in files.items() if bytes(tmp_path) in data] == []
    sources = {json.loads(line)["source"] for line in files["manifest.jsonl"].splitlines()}
    assert sources == {"show1.wav", "talk.mp3"}
    card = files["README.md"].decode()
    assert all(text in card for text in ("max_duration: 12", "my.yaml", "Clips: 5.", "````text"))
    assert "snr > 5 AND" in card and "- repeats" in card and "8765" not in card


def test_the_card_says_what_a_model_made(make_corpus, tmp_path):
    corpus = make_corpus(1, last={"text": "Hello", "mood": "calm"})
    made_by = {"text": "openai/whisper-tiny", "mood": "/private/mood.onnx", "gone": "nothing"}
    facts = {"registry": corpus.registry, "dropped": {}, "step_columns": None}
    export(corpus.folder, tmp_path / "out", made_by=made_by, **facts)
    card = (tmp_path / "out/README.md").read_text()
    assert "text: openai/whisper-tiny\nmood: mood.onnx\n```" in card
    assert "The text is machine-made" in card


def test_a_corpus_of_the_first_release_is_exported(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "corpus/corpus_format_1", tmp_path / "old")
    smd.Corpus(old).export(tmp_path / "out", layout="webdataset", keep="speaker IS NULL")
    audio, row = members(tmp_path / "out").values()
    assert audio == next(old.glob("speech/*.flac")).read_bytes()
    assert json.loads(row)["track"] is None
