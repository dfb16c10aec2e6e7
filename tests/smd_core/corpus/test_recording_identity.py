"""Rule 1: a recording is its sound, and what smd wrote is never a source."""

import shutil
import subprocess

import numpy as np
import pytest

import smd_core as smd
from smd_core.audio.source import sound_digest
from smd_core.registry import as_registry


@pytest.fixture
def encode(project, ffmpeg):
    def to(name, *options, seed=0):
        wav, path = project.record("plain.wav", seed=seed), project.root / name
        path.parent.mkdir(exist_ok=True)
        subprocess.run([ffmpeg, "-v", "error", "-i", wav, *options, path], check=True)
        return path

    return to


def digest(path):
    return sound_digest(path, as_registry())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("mp3", "mp3"), ("mp3", "mka"), ("m4a", "m4b"), ("m4a", "aac"), ("m4a", "ts"),
        ("opus", "webm"), ("ogg", "ogg"), ("flac", "flac"), ("flac", "mka"), ("wav", "wav"),
    ],
)  # fmt: skip
def test_tags_and_containers_do_not_change_the_sound(project, encode, retag, first, second):
    one = encode(f"a.{first}")
    same = retag(one, project.root / f"b.{second}")
    assert one.read_bytes() != same.read_bytes()
    assert digest(one) == digest(same) != digest(encode(f"c.{first}", seed=1))


@pytest.mark.parametrize("suffix", ["mp3", "m4a", "flac"])
def test_a_large_cover_does_not_change_the_sound(project, encode, retag, ffmpeg, suffix):
    cover = project.root / "cover.png"
    noise = ["-f", "lavfi", "-i", "nullsrc=s=400x400,geq=random(1)*255", "-frames", "1"]
    subprocess.run([ffmpeg, "-v", "error", *noise, cover], check=True)
    one, with_cover = (
        encode(f"a.{suffix}"),
        ["-i", cover, "-map", "1", "-disposition:v", "attached_pic"],
    )
    other = retag(one, project.root / f"b.{suffix}", *with_cover)
    assert other.stat().st_size > one.stat().st_size + 50_000 and digest(one) == digest(other)


def test_audio_past_a_headers_end_and_another_rate_are_other_sounds(project):
    first, second = (project.record(f"{name}.wav").read_bytes() for name in "ab")
    (project.root / "joined.wav").write_bytes(first + second)
    slower = first[:24] + np.array([8000, 16000], "<u4").tobytes() + first[32:]
    (project.root / "slower.wav").write_bytes(slower)
    assert len({digest(project.root / f"{name}.wav") for name in ("a", "joined", "slower")}) == 3


@pytest.mark.parametrize("layout", ["files", "offsets"])
@pytest.mark.parametrize("replace", [False, True])
def test_retagging_keeps_clips_columns_and_removals(
    project, encode, retag, recwarn, layout, replace
):
    sources = [encode("in/a.mp3"), encode("in/b.mp3", seed=1)]
    clip, *_, last = project.clips(layout=layout)
    corpus = smd.Corpus(project.corpus)
    corpus.add(project.write("t.csv", f"id,text\n{clip.id},hello\n"))
    corpus.remove(last.recording)
    before = project.rows()
    for source in sources:
        retag(source)
    assert project.clips(replace=replace).skipped == 2
    assert project.rows() == before and not recwarn
    assert len(next(iter(corpus)).samples()) == clip.frames


def test_a_retagged_copy_is_a_copy(project, encode, retag):
    retag(encode("in/a.mp3"), project.root / "in/b.mka")
    export = project.clips()
    assert (len(export.recordings), export.copies, len(project.rows())) == (1, 1, 2)
    stamps = project.stamps()
    assert project.clips().skipped == 1 and project.stamps() == stamps


def test_corrected_labels_still_fit_after_retagging(project, encode, retag, cli):
    source = encode("in/a.mp3")
    cli("segment", source, "-o", project.root / "labels", check=True)
    project.write("labels/a.labels.txt", "0\t2\tmine\n")
    project.clips(spans=project.root / "labels")
    retag(source)
    project.write("labels/a.labels.txt", "0\t2\tmine\n3\t5\tmore\n")
    assert [clip.label for clip in project.clips()] == ["mine", "more"]


@pytest.mark.parametrize("inputs", [["."], ["a.wav", "corpus", "v1", "copy"]])
def test_exported_clips_are_no_recordings(project, inputs):
    project.record("a.wav")
    project.clips(".")
    smd.Corpus(project.corpus).export(project.root / "v1")
    shutil.copytree(
        project.root / "v1", project.root / "copy", ignore=lambda *_: [".smd-export.json"]
    )
    again = smd.export_clips([project.root / name for name in inputs], project.corpus)
    assert (len(again.recordings), len(project.rows())) == (1, 2)
    with pytest.raises(smd.BatchError, match="no recordings among the inputs, other than clips"):
        project.clips("v1")
