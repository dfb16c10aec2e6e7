"""One programme, stored in 41 awkward but ordinary ways."""

import json
import shutil
import subprocess
import sys

import pytest
from reading_helpers import hear

import smd_core as smd


@pytest.fixture(scope="module")
def cases(shared, tmp_path_factory):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the ffmpeg program")
    folder = tmp_path_factory.mktemp("awkward")
    subprocess.run([sys.executable, "-B", shared / "bench" / "awkward.py", folder], check=True)
    expected = json.loads((folder / "expected.json").read_text())
    return {folder / name: case for name, case in expected.items()}


def test_each_file_is_read_or_refused_as_expected(cases):
    clean = hear(next(path for path in cases if path.name == "clean.wav")).mono
    for path, case in cases.items():
        if case["outcome"] == "refuse":
            with pytest.raises(
                smd.InputError, match=r"empty|no samples|no audio|not audio|playlist"
            ):
                hear(path)
            continue
        heard = hear(path)
        assert bool(heard.damage) == (case["outcome"] == "warn"), path.name
        assert heard.duration == pytest.approx(case["duration"], abs=0.15), path.name
        if len(case["spans"]) > 1:
            assert abs(heard.lag(18, clean)) < 0.1, path.name


def test_each_file_is_segmented_like_the_clean_one(cases, cli, tmp_path):
    usable = {path: case for path, case in cases.items() if case["outcome"] != "refuse"}
    result = cli("segment", *cases, "-o", tmp_path, "-j", 1)
    assert result.returncode == 1
    for path, case in cases.items():
        assert (f"{path}:" in result.stderr) == (case["outcome"] != "same"), path.name
    for path, case in usable.items():
        spans = smd.read_labels(tmp_path / f"{path.stem}.labels.txt")
        assert spans[-1].end == pytest.approx(case["duration"], abs=0.15), path.name
        right = sum(
            max(0, min(end, span.end) - max(start, span.start))
            for start, end, label in case["spans"]
            for span in spans
            if span.label == label
        )
        labelled = sum(end - start for start, end, _ in case["spans"])
        assert right > 0.9 * labelled or path.name == "short.wav", (path.name, spans)
