"""Download the free audio of sources.yaml, and decode it."""

import hashlib
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from training import command, sources
from training.audio import RATE, Samples, decode, rms, room_tone, save, tighten

# The seconds that are kept of a speaker or a file.
LONGEST = dict.fromkeys(("speech", "children", "singing", "songs", "rap"), 480)
LONGEST_OTHERWISE = 150  # more tracks teach more than longer ones
SPOKEN = ("speech", "children", "words")
PAUSE, CHILDS_PAUSE = 0.7, 1.2  # the longest that are kept, in seconds


def join(paths: list[Path], kind: str) -> Samples:
    """One speaker's clips as one recording with no long pause."""
    random = np.random.default_rng(0)
    seconds = LONGEST.get(kind, LONGEST_OTHERWISE)
    pause = CHILDS_PAUSE if kind == "children" else PAUSE
    pieces = [np.zeros(0, np.float32)]
    for path in paths:
        clip = tighten(decode(path, seconds), below=22 if kind in SPOKEN else 32, pause=pause)
        if len(clip) < RATE // 4:
            continue
        size = int(random.uniform(0, 0.35) * RATE) if len(paths) > 1 else 0
        pieces += [clip / rms(clip), room_tone(clip, size, random) / rms(clip)]
        if sum(map(len, pieces)) > seconds * RATE:
            break
    return np.concatenate(pieces)


def gather(name: str, work: Path) -> None:
    source, folder = sources.SOURCES[name], sources.download(name, work)
    for kind in sources.AUDIO_KINDS:
        groups, seen = defaultdict(list), set()
        for path in sources.files(name, kind, work):
            digest = hashlib.sha256(path.read_bytes()).digest()
            if digest in seen:
                continue
            seen.add(digest)
            relative = path.relative_to(folder).as_posix()
            held_out = "validation" in source and re.search(source["validation"], relative)
            speaker = "speaker" in source and re.search(source["speaker"], relative)
            joined = speaker and kind in ("speech", "children", "singing")
            title = speaker[0] if speaker and joined else f"{path.parent.name}-{path.stem}"
            title += f"-{digest.hex()[:6]}" if kind in ("words", "vocal") else ""
            groups["validation" if held_out else "train", re.sub(r"\W+", "-", title)].append(path)
        for (split, title), paths in groups.items():
            if len(samples := join(paths, kind)):
                save(samples, work / "audio" / split / kind / name / f"{title}.wav")


def main(work: Path) -> None:
    for name in sources.SOURCES:
        print(name, file=sys.stderr)
        gather(name, work)


if __name__ == "__main__":
    main(command.parser(__doc__).parse_args().work)
