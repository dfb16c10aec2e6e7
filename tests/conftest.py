import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest_plugins = ["servers"]

ROOT = Path(__file__).resolve().parent.parent

# Read when `datasets` is imported, which would otherwise report each load to its hub.
os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the evaluation data in ../shared")
    return folder


@pytest.fixture(scope="session")
def sample():
    """The README's recording; its true spans are in sample.truth.txt beside it."""
    return ROOT / "examples" / "sample.opus"


@pytest.fixture(scope="session")
def cli():
    """Run the real command. No outcome may end in a traceback."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "smd_core", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def ffmpeg():
    return shutil.which("ffmpeg") or pytest.skip("needs the ffmpeg program")
