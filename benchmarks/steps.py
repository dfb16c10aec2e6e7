"""What the steps `repeats` and `speakers` cost, and how far `speakers` can be trusted.

    python benchmarks/steps.py WORK --only cost --audio SPEECH
    python benchmarks/steps.py WORK --only scale [--clips N]
    python benchmarks/steps.py WORK --only crowds --voices DATA

`cost` cuts SPEECH, a folder of recordings. `scale` runs the real commands on the made-up corpus of
growth.py, with made-up fingerprints and voices: every tenth recording is a rerun, each holds three
of 300 adverts, and each has four of 10,000 speakers. `crowds` needs the folder that
`python -m training.voice_audio` writes.
"""

import argparse
import os
import shutil
import sys
import time
import zlib
from collections import Counter
from pathlib import Path

from growth import CLIPS_EACH, SAMPLE
from speed import FFMPEG, HERE, SMD, floor, measure, table

WORDS, PEOPLE, ADVERTS = 375, 10_000, 300


def call(function: str, *arguments: object) -> list[object]:
    """The command that calls a function of these scripts in a process of its own."""
    module = function.partition(".")[0]
    script = f"import sys; sys.path.append({str(HERE)!r}); import {module}; {function}{arguments}"
    return [sys.executable, "-c", script]


def timed_step(folder: str, name: str) -> None:
    """Print a step's CPU seconds for each hour of clips, without start-up, the least of three."""
    import smd_core as smd

    corpus, seconds = smd.Corpus(folder), []
    for _ in range(3):
        shutil.rmtree(corpus.cache(name))
        start = time.process_time()
        corpus.registry.get("step", name).function(corpus)
        seconds.append(time.process_time() - start)
    print(min(seconds) / sum(clip.duration for clip in corpus) * 3600)


def cost(arguments: argparse.Namespace) -> None:
    rows = []
    shutil.copy(SAMPLE, "source")  # for F
    for pipeline, step in (("asr", "repeats"), ("tts", "repeats"), ("tts", "speakers")):
        measure(SMD, "clips", arguments.audio, "-p", pipeline, "-o", pipeline, "-j", 1)
        seconds = float(measure(*call("steps.timed_step", pipeline, step)).output)
        rows.append(
            (f"`{step}` under `-p {pipeline}`", f"{seconds:.2f} s", f"{seconds / floor():.2f}")
        )
    table(["An hour of clips", "CPU time", "F"], rows)


def with_made_up_sound(*command: str) -> None:
    """Run smd with a clip's recording and number in place of its samples."""
    import numpy as np

    import smd_core as smd
    from smd_core.cli import main
    from smd_plugins.diarizers.voices import unit
    from smd_plugins.steps.repeats import step
    from smd_plugins.steps.repeats.fingerprint import Fingerprint
    from smd_plugins.steps.speakers import hearing

    random = np.random.default_rng(0)
    errors = np.packbits(random.random((10_000, 32)) < 0.02, axis=1).view(np.uint32)[:, 0]
    people, days = unit(random.normal(size=(2, PEOPLE, 128)).astype(np.float32))
    anchors = np.arange(WORDS) % 6 == 3

    def samples(_, clips):
        for clip in clips:
            show = int(clip.id.partition("_")[0].removeprefix("show").replace("sample", "0"))
            yield clip, np.full(1000, show * CLIPS_EACH + int(clip.start) // 20)

    def fingerprint(samples, _):
        show, number = divmod(seed := int(samples[0]), CLIPS_EACH)
        if number < 3:
            seed = (1 << 40) + (show * 7 + number) % ADVERTS
        elif show % 10 == 9:
            seed -= 7 * CLIPS_EACH
        words = np.random.default_rng(seed).integers(1 << 32, size=WORDS, dtype=np.uint32)
        return Fingerprint(words ^ errors[samples[0] * 977 % 9000 :][:WORDS], anchors)

    def summed_traits(samples, _):
        show, number = divmod(int(samples[0]), CLIPS_EACH)
        voice = zlib.crc32(b"%d %d" % (show, number % 4))
        return people[voice % PEOPLE] + days[voice // PEOPLE % PEOPLE] / 3, 1.0

    smd.Corpus.samples, step.fingerprint = samples, fingerprint
    hearing.summed_traits, hearing.identity = summed_traits, unit
    sys.argv[1:] = command
    main()


def scale(arguments: argparse.Namespace) -> None:
    for folder in ("in", "corpus"):
        shutil.rmtree(folder, ignore_errors=True)
    Path("in").mkdir()
    shutil.copy(SAMPLE, "in")
    cut = ["clips", "in", "-o", "corpus", "--label", "speech", "-j", "1"]
    measure(SMD, *cut)
    measure(*call("growth.fill", arguments.clips))
    measure(SMD, *cut)
    rows = []
    for number, step in enumerate(("repeats", "speakers"), 1):
        first = measure(
            *call("steps.with_made_up_sound", "corpus", "add", "corpus", "--step", step)
        )
        measure(*FFMPEG, "-i", SAMPLE, "-t", 60 - number, f"in/show{10**6 + number}.flac")
        more = measure(*call("steps.with_made_up_sound", *cut))
        rows.append([step, *(f"{one.cpu:.0f} s, {one.mib:.0f} MiB" for one in (first, more))])
    table([f"{arguments.clips:,} clips", "Adding the step", "Then one more recording"], rows)
    for folder in Path("corpus/.smd/cache").iterdir():
        print(folder, sum(file.stat().st_size for file in folder.iterdir()) >> 20, "MiB")


def crowds(arguments: argparse.Namespace) -> None:
    """Each speaker has up to five recordings of up to 12 s, of which all but one are degraded."""
    sys.path.append(str(HERE.parent))
    import numpy as np
    import soundfile

    from smd_plugins.diarizers.readouts import identity
    from smd_plugins.steps.speakers.linking import People
    from training.voice_readouts import DAYS, days, mean_traits

    random, voices = np.random.default_rng(1), {}
    for pool in ("librispeech", "readers", "speechocean", "stories"):
        for path in sorted(arguments.voices.glob(f"voices/*/{pool}/*.wav")):
            heard = days(soundfile.read(path, dtype="float32")[0], random)
            voices[path] = identity(np.array(list(map(mean_traits, heard))))

    def errors(paths: list[Path], size: int) -> list[float]:
        chosen = [voices[paths[n]] for n in random.choice(len(paths), size, replace=False)]
        chosen = [own[: random.integers(1, DAYS + 1)] for own in chosen]
        who = np.arange(size).repeat(list(map(len, chosen)))
        groups = People(np.vstack(chosen), np.ones(len(who)), range(len(who))).link()
        pairs = Counter(zip(groups, who, strict=True)).most_common()[::-1]
        mains = [{pair[side]: count for pair, count in pairs} for side in (0, 1)]
        return [100 - 100 * sum(main.values()) / len(who) for main in mains]

    unseen = [path for path in voices if "validation" in path.parts]
    trials = {
        "held out": (unseen, [15, 80]),
        "held out, all with one microphone": (
            [p for p in unseen if "stories" in p.parts],
            [15],
        ),
        "mostly trained on": ([p for p in voices if "readers" not in p.parts], [500]),
    }
    rows = [
        [size, name, *(f"{x:.1f}" for x in np.mean([errors(paths, size) for _ in range(40)], 0))]
        for name, (paths, sizes) in trials.items()
        for size in sizes
    ]
    table(["People", "Who are", "merged", "split"], rows)


def main() -> None:
    sections = {section.__name__: section for section in (cost, scale, crowds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", required=True, choices=sections)
    parser.add_argument("--audio", type=lambda name: Path(name).resolve())
    parser.add_argument("--voices", type=lambda name: Path(name).resolve())
    parser.add_argument("--clips", type=int, default=1_000_000)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.work)
    sections[arguments.only](arguments)


if __name__ == "__main__":
    main()
