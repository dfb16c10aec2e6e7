import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path
from unittest.mock import Mock

import pytest
import soundfile
import yaml

import smd_core as smd
from smd_core.export import pieces, selection, webdataset_shard

LAYOUTS = ["files", "webdataset", "parquet"]
SMALL = {"split": "train=0.8,test=0.2", "shard_size": 0.03}
# Runs the command, and kills it as it reads the 25th clip.
KILLED = """
import itertools, os, signal
from smd_core.cli import main
from smd_core.export.pieces import Piece
read, count = Piece.open, itertools.count(1)
Piece.open = lambda self: os.kill(os.getpid(), signal.SIGKILL) if next(count) == 25 else read(self)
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
    ids, read = [], pieces.Piece.open
    monkeypatch.setattr(pieces.Piece, "open", lambda self: ids.append(self.row["id"]) or read(self))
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
    lost, cut, *_ = (out / name for name in whole if name.endswith((".flac", ".tar", ".parquet")))
    lost.unlink()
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


def test_damage_in_the_corpus_is_named(make_corpus, tmp_path):
    with pytest.raises(smd.InputError, match=r"the id '\.\./x' is not within"):
        make_corpus(1, last={"id": "../x"}).export(tmp_path / "a")
    with pytest.raises(smd.InputError, match="does not fit its Parquet column"):
        make_corpus(1, last={"hash": 2**63}).export(tmp_path / "b", layout="parquet")
    with pytest.raises(smd.InputError, match=r"gone\.flac is missing"):
        make_corpus(1, last={"path": "gone.flac"}).export(tmp_path / "c", layout="webdataset")
    assert not list(tmp_path.glob("c/train/*"))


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
def test_only_a_finished_file_binds_the_output(make_corpus, scheme, tmp_path):
    out = f"{scheme}{tmp_path}/out"
    with pytest.raises(smd.InputError, match="does not fit"):
        make_corpus(1, last={"hash": 2**63}).export(out, layout="parquet")
    (tmp_path / "out/train").mkdir(exist_ok=True)
    assert not make_corpus(1).export(out, layout="parquet").resumed
    (tmp_path / "out/README.md").unlink()
    with pytest.raises(smd.UsageError, match="other clips"):
        make_corpus(2).export(out, layout="parquet")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_a_corpus_gives_the_same_export(real, layout, contents, tmp_path):
    exports = []
    for stored in ("files", "tar", "offsets"):
        manifests = ["nemo", "audiofolder"] * (layout == "files")
        smd.Corpus(real / stored).export(tmp_path / stored, layout=layout, manifests=manifests)
        files = contents(tmp_path / stored)
        assert not any(b"private" in data for data in files.values())
        exports.append(
            {name: files[name] for name in files.keys() - {"README.md", ".smd-export.json"}}
        )
    assert exports[0] and exports[0] == exports[1] == exports[2]


def test_sources_are_decoded_a_part_at_a_time_and_only_once(real, tmp_path, monkeypatch):
    corpus, decoded, encoded = smd.Corpus(real / "offsets"), [], pieces.encoded

    def noting(clips):
        clips = list(clips)
        decoded.append({clip.recording for clip in clips})
        return encoded(clips)

    monkeypatch.setattr(pieces, "encoded", noting)
    monkeypatch.setattr(selection, "PART_CLIPS", 0.1)
    corpus.export(tmp_path / "out", layout="webdataset")
    whole = members(tmp_path / "out")
    assert len(whole) == 12 and len(decoded) > 1 and sum(map(len, decoded)) == 3
    (tmp_path / "out/train/train-00001.tar").unlink()
    corpus.export(tmp_path / "out", layout="webdataset")
    assert decoded[-1] == decoded[1] and sum(map(len, decoded[:-1])) == 3
    assert members(tmp_path / "out") == whole


def test_an_export_tells_nothing_of_paths_and_credentials(make_corpus, contents, tmp_path):
    source = "https://me:private@private.test/feed/talk.mp3?token=private"
    corpus = make_corpus(2, last={"source": source, "label": "```"})
    recipe = {
        "smd": "0.2.0",
        "pipeline": "private/my.yaml",
        "clips": {
            "max_duration": 12,
            "spans": "../private/labels",
            "keep": "source NOT LIKE 'C:\\private\\%'",
            "measures": [{"asr": {"model": "/private/model.onnx", "api_key": "private"}}],
        },
        "earlier": [{"smd": "0.1.0", "recordings": ["private_1"]}],
    }
    (corpus.folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    corpus.export(tmp_path / "out", keep="source NOT LIKE '%/private/show0.wav'")
    files = contents(tmp_path / "out")
    assert [name for name, data in files.items() if b"private" in data] == []
    sources = {json.loads(line)["source"] for line in files["manifest.jsonl"].splitlines()}
    assert sources == {"show1.wav", "talk.mp3"}
    card = files["README.md"].decode()
    assert all(text in card for text in ("max_duration: 12", "my.yaml", "Clips: 5.", "````text"))


def test_a_corpus_of_the_first_release_is_exported(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "corpus/corpus_format_1", tmp_path / "old")
    smd.Corpus(old).export(tmp_path / "out", layout="webdataset", keep="speaker IS NULL")
    audio, row = members(tmp_path / "out").values()
    assert audio == next(old.glob("speech/*.flac")).read_bytes()
    assert json.loads(row)["track"] is None
