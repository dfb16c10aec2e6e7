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
