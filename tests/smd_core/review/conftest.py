import json
import shutil

import numpy as np
import pytest
import soundfile

import smd_core as smd

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def profile(browser):
    """A browser profile in which no page may fail, or leave the disk."""
    profile = browser.new_context(viewport={"width": 1280, "height": 760}, offline=True)
    problems = []
    profile.on("weberror", lambda error: problems.append(error.error))
    profile.on("request", lambda r: r.url.startswith(("file:", "blob:")) or problems.append(r.url))
    yield profile
    profile.close()
    assert not problems


@pytest.fixture
def visit(profile):
    """Open a page in a new tab."""

    def open_tab(path):
        tab = profile.new_page()
        tab.goto(path.as_uri())
        tab.get_by_role("option").first.wait_for()
        return tab

    return open_tab


@pytest.fixture
def listed(tmp_path):
    """Make a corpus that is only a manifest, with a row for each mapping, and one short file."""

    def make(columns, name="corpus"):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        soundfile.write(folder / "a.flac", np.random.default_rng(0).normal(0, 0.1, 2400), 8000)
        usual = {
            "path": "a.flac", "source": "/home/private/show.mp3", "recording": "show",
            "start": 0.0, "end": 0.3, "duration": 0.3, "label": "speech", "confidence": 1.0,
            "level": -20.0, "sample_rate": 8000, "channels": 1, "frames": 2400, "bits": 16,
        }  # fmt: skip
        rows = ({"id": f"show-{n:09}"} | usual | own for n, own in enumerate(columns))
        (folder / "manifest.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return smd.Corpus(folder)

    return make
