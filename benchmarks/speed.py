"""Time every pipeline, command and format beside ffmpeg and other tools, and print Markdown.

    python benchmarks/speed.py WORK [--audio FILE] [--only SECTION]...

WORK keeps the inputs (about 6 GB), which are FILE repeated and encoded by the ffmpeg program. Every
figure is that of a whole new process. This one imports nothing heavy, since on Linux a child's peak
memory starts from its parent's.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SMD = Path(sys.executable).with_name("smd")
FFMPEG = ["ffmpeg", "-nostdin", "-y", "-v", "error"]
CD = ["-ar", "44100", "-af", "pan=stereo|c0=c0|c1=c0,adelay=0|7"]
ENCODINGS = {
    "wav": ["-ar", "16000", "-ac", "1"],
    "flac": [*CD, "-sample_fmt", "s16"],
    "mp3": [*CD, "-b:a", "128k"],
    "m4b": [*CD, "-b:a", "64k"],
    "opus": [*CD[2:], "-b:a", "64k"],
}
HOUR = 3600
SIZES = {2: "2 s", 600: "10 min", 10 * HOUR: "10 h"}
QUICK_PIPELINES = ["default", "lef", "mler", "med"]
EMD_PIPELINES = ["emdcc", "lf-mif", "lf-mia", "htia-mfcc", "htif-mfcc"]
SHORT_FILES = 2000
# Each command's arguments, and the call that it is a layer over.
COMMANDS = {
    "segment": ("segment {input}", "smd.segment('{input}')"),
    "clips": ("clips {input} -o {out}", "smd.export_clips('{input}', '{out}')"),
    "features": ("features {input} -o {out}", "smd.extract_features('{input}')"),
    "train": ("train {input} -o {out}/m.smd", "smd.train('{input}').save('{out}/m.smd')"),
    "evaluate": ("evaluate {input}", "print(smd.evaluate('{input}'))"),
    "review": ("review {input} -o {out}/p.html", "smd.review('{input}', '{out}/p.html')"),
    "plot": (
        "plot timeline {input} -o {out}/p.png",
        "smd.plot('timeline', '{input}', '{out}/p.png')",
    ),
}
CORPUS_COMMANDS = {
    "clips -p asr": ("clips {input} -p asr -o out", "smd.export_clips('{input}', 'out', 'asr')"),
    "clips -p tts": ("clips {input} -p tts -o out", "smd.export_clips('{input}', 'out', 'tts')"),
    "segment --speakers auto": ("segment {input} --speakers auto", "smd.diarize('{input}')"),
    "corpus stats": ("corpus stats {corpus}", "smd.Corpus('{corpus}').stats()"),
    "corpus export": ("corpus export {corpus} -o out", "smd.Corpus('{corpus}').export('out')"),
}


class Cost(NamedTuple):
    cpu: float
    wall: float
    mib: float
    output: str

    def __str__(self) -> str:
        return f"{self.cpu / floor():.2f} F, {self.mib:.0f} MiB"


def measure(*command: object, runs: int = 1) -> Cost:
    """The cheapest of `runs`, with the processes that the command starts."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    costs = []
    for _ in range(runs):
        shutil.rmtree("out", ignore_errors=True)
        Path("out").mkdir()
        start = time.perf_counter()
        with subprocess.Popen(map(str, command), stdout=subprocess.PIPE, env=environment) as child:
            output = child.stdout.read().decode()
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
        costs.append(Cost(cpu, wall, usage.ru_maxrss / 1024, output))
    return min(costs)


@cache
def cli(arguments: str, runs: int = 1) -> Cost:
    return measure(SMD, *arguments.split(), runs=runs)


@cache
def api(call: str, runs: int = 1) -> Cost:
    return measure(sys.executable, "-c", f"import smd_core as smd; {call}", runs=runs)


@cache
def peer(name: str, path: Path) -> Cost | None:
    try:
        return measure(sys.executable, HERE / "peers.py", name, path)
    except subprocess.CalledProcessError:
        return None


@cache
def decoding() -> Cost:
    """What ffmpeg takes to decode an hour of MP3 to 16 kHz mono."""
    decode = ["-i", audio(HOUR, "mp3"), "-ac", "1", "-ar", "16000", "-f", "null", "-"]
    return measure(*FFMPEG, *decode, runs=3)


def floor() -> float:
    """F: the CPU seconds of that."""
    return decoding().cpu


def audio(seconds: float, suffix: str = "wav") -> Path:
    path, partial = Path(f"{seconds}.{suffix}"), Path(f"partial.{suffix}")
    if not path.exists():
        source, encoding = Path("source"), ENCODINGS[suffix]
        if seconds > 600 and suffix != "flac":  # FLAC numbers its frames, so copies do not join
            source, encoding = audio(600, suffix), ["-c", "copy"]
        repeated = ["-stream_loop", "-1", "-i", source, "-t", str(seconds)]
        subprocess.run([*FFMPEG, *repeated, *encoding, partial], check=True)
        partial.rename(path)
    return path


def labelled(seconds: float) -> Path:
    """A folder with that much audio, labelled by the default pipeline."""
    folder = Path(f"labelled-{seconds}")
    if not folder.exists():
        subprocess.run([SMD, "segment", audio(seconds), "-o", folder], check=True)
        (folder / audio(seconds)).hardlink_to(audio(seconds))
    return folder


def short_files() -> Path:
    folder = Path("short")
    if not folder.exists():
        folder.mkdir()
        fading = "asetnsamples=16000,volume=1-t/1e5:eval=frame"  # so that no two files are copies
        split = ["-af", fading, "-f", "segment", "-segment_time", "5"]
        subprocess.run(
            [*FFMPEG, "-i", audio(5 * SHORT_FILES), *split, folder / "%d.wav"], check=True
        )
    return folder


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    for row in ([header, ["---"] * len(header)], rows):
        for cells in row:
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()


def both_doors(arguments: str, call: str, seconds: float) -> list[Cost]:
    runs = 3 if seconds < 600 else 1
    return [cli(arguments, runs), api(call, runs)]


def segmenting(path: Path, seconds: float, pipeline: str = "default") -> list[Cost]:
    if pipeline == "default":
        return both_doors(*(text.format(input=path) for text in COMMANDS["segment"]), seconds)
    call = f"smd.segment('{path}', '{pipeline}')"
    return both_doors(f"segment {path} -p {pipeline}", call, seconds)


def doors(sizes: Iterable[str]) -> list[str]:
    return [f"{size}, {door}" for size in sizes for door in ("CLI", "Python")]


def targets() -> None:
    def in_floors(arguments: str, runs: int = 3) -> str:
        return f"{cli(arguments, runs).cpu / floor():.2f} F"

    mp3, wav = audio(HOUR, "mp3"), audio(HOUR)
    hour, ten = cli(f"segment {mp3}", 3), cli(f"segment {audio(10 * HOUR, 'mp3')}")
    cli(f"segment {audio(2)} -p htia-mfcc")  # compiles the kernels, if they are not cached
    emd = cli(f"segment {audio(600)} -p htia-mfcc", 3)
    alone, together = (cli(f"segment {wav} -p htia-mfcc -j {jobs}") for jobs in (1, 2))
    if alone.output != together.output:
        sys.exit("one and two cores gave other spans")
    sifting = float(peer("PyEMD", audio(600)).output)
    transcode = measure(*FFMPEG, "-i", mp3, "-sample_fmt", "s16", "out/all.flac", runs=3)
    clips = cli(f"clips {mp3} -o out", 3).cpu / (hour.cpu + transcode.cpu)
    whole = cli(f"segment {audio(5 * SHORT_FILES)} -o out", 3)
    per_file = (cli(f"segment {short_files()} -o out", 2).cpu - whole.cpu) / SHORT_FILES
    training = cli(f"train {labelled(10 * HOUR)} -o out/m.smd")
    rows = [
        ("`default`, an hour of MP3", in_floors(f"segment {mp3} -j 1"), "≤ 1.6 F"),
        ("`default`, an hour of WAV", in_floors(f"segment {wav} -j 1"), "≤ 0.6 F"),
        ("`med`, an hour of WAV", in_floors(f"segment {wav} -p med -j 1"), "≤ 0.25 F"),
        ("`default`, 0.3 s", in_floors(f"segment {audio(0.3)}", 5), "≤ 0.15 F"),
        ("`--help`", in_floors("--help", 5), "≤ 0.15 F"),
        (
            "`htia-mfcc`, 10 min: times as fast as PyEMD's sifting",
            f"{sifting / emd.cpu:.2f}",
            "≥ 3",
        ),
        (
            "`htia-mfcc`, an hour: wall time on one core over two",
            f"{alone.wall / together.wall:.2f}",
            "≥ 1.6",
        ),
        ("`clips` of that MP3, over segmenting plus ffmpeg to FLAC", f"{clips:.2f}", "≤ 1.25"),
        (
            "2,000 files of 5 s: each, beyond the same audio in one",
            f"{1000 * per_file:.1f} ms",
            "≤ 3 ms",
        ),
        ("Ten hours of MP3 over one: time", f"{ten.cpu / hour.cpu:.1f}", "≤ 12"),
        (
            "Ten hours of MP3 over one: peak memory",
            f"{ten.mib:.0f} / {hour.mib:.0f} MiB",
            "< 250, ≤ 1.15",
        ),
        ("Training `default` on ten hours: peak memory", f"{training.mib:.0f} MiB", "≤ 2,048"),
    ]
    table(["Work", "Measured", "Target"], rows)


def cores() -> None:
    """Wall times, which need an idle machine."""
    mp3, folder = audio(HOUR, "mp3"), Path("batch")
    if not folder.exists():
        folder.mkdir()
        for seconds in range(600, 604):
            (folder / audio(seconds, "mp3")).hardlink_to(audio(seconds, "mp3"))
    alone, together = (cli(f"segment {mp3} -j {jobs}", 3) for jobs in (1, 2))
    if alone.output != together.output:
        sys.exit("one and two cores gave other spans")
    python = api(f"smd.segment('{mp3}', jobs=2)", 3)
    one, two = (cli(f"segment {folder} -o out -j {jobs}", 3) for jobs in (1, 2))
    rows = [
        (name, f"{cost.wall / decoding().wall:.2f}", cost)
        for name, cost in [
            ("An hour of MP3, `-j 1`", alone),
            ("An hour of MP3, `-j 2` (target: ≤ 1.1)", together),
            ("An hour of MP3, Python with `jobs=2`", python),
            ("Four MP3s of 10 min, `-j 1`", one),
            ("Four MP3s of 10 min, `-j 2`", two),
        ]
    ]
    table(["`segment`, `default`", "Wall time over ffmpeg's for the hour", "Cost"], rows)


def peers() -> None:
    def row(name: str, path: Path) -> tuple[str, str, object]:
        cost = peer(name, path)
        if cost and name in ("PyEMD", "emd"):
            return name, "sifting alone, 10 min", f"{float(cost.output) / floor():.2f} F"
        return name, "an hour of WAV", cost or "not installed"

    hour, minutes = audio(HOUR), audio(600)
    rows = [
        ("smd `default`", "an hour of WAV", cli(f"segment {hour}", 3)),
        row("silero-vad", hour),
        row("pyAudioAnalysis", hour),
        ("smd `htia-mfcc`", "everything, 10 min", cli(f"segment {minutes} -p htia-mfcc", 3)),
        row("PyEMD", minutes),
        row("emd", minutes),
    ]
    table(["Tool", "Work", "Cost"], rows)


def pipelines() -> None:
    for names, sizes in [
        (QUICK_PIPELINES, SIZES),
        (EMD_PIPELINES, {2: "2 s", 600: "10 min", HOUR: "1 h"}),
    ]:
        rows = (
            [f"`{name}`", *(cost for size in sizes for cost in segmenting(audio(size), size, name))]
            for name in names
        )
        table(["`segment` of WAV", *doors(sizes.values())], rows)


def formats() -> None:
    rows = (
        [
            suffix.upper(),
            *(cost for size in SIZES for cost in segmenting(audio(size, suffix), size)),
        ]
        for suffix in list(ENCODINGS)[1:]
    )
    table(["`segment`, `default`", *doors(SIZES.values())], rows)


def commands() -> None:
    def costs(name: str, size: float) -> list[Cost]:
        source = labelled(size) if name in ("train", "evaluate") else audio(size)
        return both_doors(*(text.format(input=source, out="out") for text in COMMANDS[name]), size)

    rows = (
        [f"`{name}`", *(cost for size in SIZES for cost in costs(name, size))]
        for name in list(COMMANDS)[1:]
    )
    table(["WAV, `default`", *doors(SIZES.values())], rows)
    folder = short_files()
    each = (
        f"[smd.segment(f, m) for m in [smd.load()] for f in __import__('glob').glob('{folder}/*')]"
    )
    rows = [
        ("`segment`", cli(f"segment {folder} -o out", 2), api(each)),
        ("`clips`", cli(f"clips {folder} -o out"), api(f"smd.export_clips('{folder}', 'out')")),
    ]
    table(["2,000 WAV files of 5 s", "CLI", "Python"], rows)


def corpora() -> None:
    def costs(name: str, size: float) -> list[Cost]:
        source, corpus = audio(size, "mp3"), Path(f"corpus-{size}")
        subprocess.run([SMD, "clips", source, "-o", corpus], check=True, capture_output=True)
        texts = (text.format(input=source, corpus=corpus) for text in CORPUS_COMMANDS[name])
        return both_doors(*texts, size)

    sizes = {10: "10 s", HOUR: "1 h"}
    rows = (
        [f"`{name}`", *(cost for size in sizes for cost in costs(name, size))]
        for name in CORPUS_COMMANDS
    )
    table(["MP3", *doors(sizes.values())], rows)


SECTIONS = {
    section.__name__: section
    for section in (targets, cores, peers, pipelines, formats, commands, corpora)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--audio", type=Path, default=HERE.parent / "examples" / "sample.opus")
    parser.add_argument("--only", action="append", choices=SECTIONS)
    arguments = parser.parse_args()
    source = arguments.audio.resolve()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.work)
    if not Path("source").exists():
        subprocess.run([*FFMPEG, "-i", source, "-ac", "1", "-f", "wav", "source"], check=True)
    print(f"F is {floor():.2f} CPU seconds in this run.\n")
    for name in arguments.only or SECTIONS:
        print(f"### {name.title()}\n")
        SECTIONS[name]()


if __name__ == "__main__":
    main()
