"""What a large corpus costs when there is nothing to do, and when it gains one recording.

    python benchmarks/growth.py WORK [--clips N]... [--manifest KIND]...

The corpus is one real minute and many made-up recordings of 141 clips each, as an hour of radio
gives. Their records and manifest rows are whole, but their sources and clip files are a few bytes.
Start-up is `smd segment` on 0.3 s of audio.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from speed import FFMPEG, HERE, SMD, measure

SAMPLE = HERE.parent / "examples" / "sample.opus"
CLIPS_EACH = 141


def fill(clips: int) -> None:
    """Add made-up recordings to the corpus. It runs in a process of its own, to keep this small."""
    from dataclasses import replace

    from smd_core.batch.ledger import Place
    from smd_core.clips import ids
    from smd_core.corpus.additions import Additions
    from smd_core.corpus.store import Store
    from smd_core.files import digest_of

    store = Store(Path("corpus").resolve())
    real = store.records()[0]
    cut = store.cuts(real)[0]
    for number in range(-(-clips // CLIPS_EACH)):
        source = Path(f"in/show{number}.mp3").resolve()
        source.write_text(str(number))
        digest, status = digest_of(source), source.stat()
        name = ids.recording_id(source.stem, digest[: ids.KEY_LENGTH])
        places = (Place(str(source), status.st_size, status.st_mtime_ns),)
        identity = {"key": ids.key_of(name), "name": name, "digest": digest, "sound": digest}
        cuts = []
        for start in range(0, 20 * CLIPS_EACH, 20):
            id = ids.clip_id(name, start, start + 12)
            own = {"id": id, "file": f"speech/{id}.flac", "start": start, "end": start + 12}
            cuts.append(replace(cut, clip=replace(cut.clip, **own, columns={"file_size": 1})))
            (store.folder / own["file"]).write_text("x")
        digests = {cut.clip.file: "0" * 32 for cut in cuts}
        record = replace(real, **identity, places=places)
        store.ledger.write(store.receipt(record, cuts, Additions(name), digests), store.folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--clips", type=int, action="append")
    parser.add_argument("--manifest", action="append", default=[])
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.work)
    subprocess.run([*FFMPEG, "-i", SAMPLE, "-t", "0.3", "short.wav"], check=True)
    kinds = [word for kind in arguments.manifest for word in ("--manifest", kind)]
    command = [SMD, "clips", "in", "-o", "corpus", "--label", "speech", *kinds]

    print("| Clips | Nothing to do | One more minute | Its manifests from scratch |")
    print("|---|---|---|---|")
    for clips in arguments.clips or (100_000, 1_000_000):
        for folder in ("in", "corpus"):
            shutil.rmtree(folder, ignore_errors=True)
        Path("in").mkdir()
        shutil.copy(SAMPLE, "in")
        measure(*command)
        script = f"import sys; sys.path.append({str(HERE)!r}); import growth; growth.fill({clips})"
        measure(sys.executable, "-c", script)
        scratch = measure(*command)
        pairs = [(measure(SMD, "segment", "short.wav"), measure(*command)) for _ in range(5)]
        start_up, idle = (min(costs) for costs in zip(*pairs, strict=True))
        subprocess.run([*FFMPEG, "-i", SAMPLE, "in/new.flac"], check=True)
        grown = measure(*command)
        print(
            f"| {clips:,} | {idle.cpu:.2f} s, {idle.cpu / start_up.cpu:.1f} times start-up "
            f"| {grown.cpu:.1f} s, {grown.mib:.0f} MiB "
            f"| {scratch.cpu:.0f} s, {scratch.mib:.0f} MiB |"
        )


if __name__ == "__main__":
    main()
