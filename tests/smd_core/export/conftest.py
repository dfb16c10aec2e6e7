import hashlib
import json
import random

import numpy as np
import pytest
import soundfile

import smd_core as smd


@pytest.fixture
def make_corpus(tmp_path):
    """Writes clips of noise and a manifest. `last` goes into the last row, and
    `columns(recording's number, clip's number)` into each."""

    def make(recordings=12, clips=5, last=None, name="corpus", columns=lambda *_: {}):
        folder, rows = tmp_path / name, []
        for number in range(recordings):
            rng = random.Random(number)
            recording = f"show{number:03}_{hashlib.sha256(b'%d' % number).hexdigest()[:16]}"
            for index in range(clips):
                id, label = f"{recording}-{index:05}", rng.choice(["speech", "speech", "music"])
                frames = rng.randint(4, 16) * 200
                noise = np.random.default_rng([number, index]).integers(-999, 999, frames, np.int16)
                (folder / label).mkdir(parents=True, exist_ok=True)
                if not (path := folder / label / f"{id}.flac").exists():
                    soundfile.write(path, noise, 8000)
                rows.append({
                    "id": id, "path": f"{label}/{id}.flac",
                    "source": f"/home/private/show{number}.wav", "recording": recording,
                    "start": float(index), "end": index + frames / 8000, "duration": frames / 8000,
                    "label": label, "confidence": 1.0, "level": -35.0, "chapter": None,
                    "sample_rate": 8000, "channels": 1, "frames": frames, "bits": 16,
                    "snr": rng.randint(0, 40), "file_size": path.stat().st_size,
                } | columns(number, index))  # fmt: skip
        rows[-1] |= last or {}
        (folder / "manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return smd.Corpus(folder)

    return make


@pytest.fixture
def contents():
    def read(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    return read
