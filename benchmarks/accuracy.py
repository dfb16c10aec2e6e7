"""Score a pipeline on spliced programmes and hard cases, beside the peers, in Markdown.

    python benchmarks/accuracy.py ../shared [-p PIPELINE] [--work WORK] [--songs FOLDER]

The folder holds bench/ (the programmes, the scorers and the peers' results) and data/ (the clips).
With WORK, the folder that `training.gather` filled, adapting to new labels is measured too.
"""

import argparse
import importlib
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from types import ModuleType

import numpy as np

import smd_core as smd

PEERS = {
    "fireredvad": "FireRedVAD",
    "inaspeechsegmenter": "inaSpeechSegmenter",
    "tvsm": "TVSM",
    "pyaudioanalysis": "pyAudioAnalysis",
}
CONFIDENCES = (0, 0.6, 0.7, 0.8, 0.9, 0.95, 1)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{x:.2f}" if isinstance(x, float) else str(x) for x in row), "|")


class Bench:
    def __init__(self, shared: Path, work: Path) -> None:
        self.shared, self.work, self.truth = shared, work, work / "programmes"
        subprocess.run([sys.executable, shared / "bench/programmes.py", self.truth], check=True)
        sys.path.append(str(shared / "bench"))
        self.scoring: ModuleType = importlib.import_module("score")
        self.names = sorted(path.stem for path in self.truth.glob("*.txt"))

    def segment(self, model: smd.Model, folder: Path) -> dict[str, smd.Timeline]:
        folder.mkdir(exist_ok=True)
        found = {name: smd.segment(self.truth / f"{name}.flac", model) for name in self.names}
        for name, timeline in found.items():
            timeline.save(folder / f"{name}.labels.txt")
        return found

    def beside_peers(self, name: str, ours: Path) -> None:
        """The peers mark every pause, so theirs are closed; ours are scored as written."""
        results = {name: ours} | {PEERS[peer]: self.shared / "bench/peers" / peer for peer in PEERS}

        def scores(truth: Path) -> list[dict[str, float]]:
            return [self.scoring.score(truth, r, closing=r != ours) for r in results.values()]

        overall = scores(self.truth)
        rows = [[tool, *figures.values()] for tool, figures in zip(results, overall, strict=True)]
        table("All programmes, %", ["", *overall[0]], rows)
        rows = []
        for programme in self.names:
            (alone := self.work / programme).mkdir()
            shutil.copy(self.truth / f"{programme}.txt", alone)
            rows.append([programme, *(figures["error"] for figures in scores(alone))])
        table("Error by programme, %", ["", *results], rows)

    def hard_cases(self, name: str, model: smd.Model) -> None:
        cases, ours = self.shared / "data/hard", self.work / "hard"
        ours.mkdir()
        for truth in cases.glob("*.txt"):
            (audio,) = set(cases.glob(f"{truth.stem}.*")) - {truth}
            smd.segment(audio, model).save(ours / f"{truth.stem}.labels.txt")
        score = importlib.import_module("score_hard").score_hard
        peer = score(cases, self.shared / "bench/peers_hard/fireredvad", closing=True)
        rows = [[f"`{case}`", error, peer[case]] for case, error in score(cases, ours).items()]
        table("Hard cases, % wrong", ["", name, PEERS["fireredvad"]], rows)

    def radio_clips(self, model: smd.Model) -> None:
        """Each window of Scheirer and Slaney's speech and music, without smoothing."""
        clips, both = self.shared / "data/scheirer_slaney", self.work / "radio"
        for label in ("speech", "music"):
            shutil.copytree(clips / label, both / label)
        print(f"\n## Radio clips\n\n{smd.evaluate(both, model)}")

    def confidence(self, found: dict[str, smd.Timeline]) -> None:
        """Every frame counts here, even beside a change, because clips hold those frames too."""
        spans, plain_speech = [], 0
        for name, timeline in found.items():
            true = self.scoring.read_states(self.truth / f"{name}.txt")
            plain_speech += int(np.sum(true == self.scoring.SPEECH))
            for span in timeline:
                frames = true[slice(*(round(t * self.scoring.FPS) for t in (span.start, span.end)))]
                right = np.count_nonzero(frames == self.scoring.STATES[span.label])
                if span.label != "silence":
                    spans.append((span.confidence, len(frames), right, span.label == "speech"))
        confidence, size, right, speech = np.array(spans).T
        rows = []
        for low, high in pairwise(CONFIDENCES):
            if (own := (low < confidence) & (confidence <= high)).any():
                said = np.average(confidence[own], weights=size[own])
                shares = size[own].sum() / size.sum(), said, right[own].sum() / size[own].sum()
                rows.append([f"{low:g} to {high:g}", own.sum(), *(100 * x for x in shares)])
        table("Reliability", ["confidence", "spans", "% of time", "% claimed", "% right"], rows)
        rows = []
        for least in CONFIDENCES[:-1]:
            if (kept := (speech == 1) & (confidence >= least)).any():
                pure = right[kept].sum()
                rows.append(
                    [f"{least:g}", 100 * pure / size[kept].sum(), 100 * pure / plain_speech]
                )
        table("Spans kept as speech", ["--min-confidence", "% pure", "% yield"], rows)

    def adaptation(self, model: smd.Model, audio: Path) -> None:
        """Teach each sort of noise in ESC-10's folds 1 to 4 beside some speech and music."""
        tests = sorted((self.shared / "data/esc10_fold5/noise").iterdir())
        rows = []
        for sort in sorted({path.stem.split("__")[0] for path in tests}):
            (folder := self.work / sort / sort).mkdir(parents=True)
            for path in audio.glob(f"train/noise/esc10/*-{sort.capitalize().replace('_', '-')}-*"):
                shutil.copy(path, folder)
            shutil.copytree(audio / "validation/speech/fleurs", folder.with_name("speech"))
            shutil.copytree(audio / "validation/music/musan", folder.with_name("music"))
            started = time.process_time()
            adapted = smd.train(folder.parent, model)
            seconds = time.process_time() - started
            own: Counter[str] = Counter()
            others: Counter[str] = Counter()
            for path in tests:
                heard = own if path.stem.startswith(sort) else others
                heard.update(smd.segment(path, adapted).totals())
            shares = [100 * c[sort] / (c.total() - c["silence"]) for c in (own, others)]
            self.scoring.STATES[sort] = 0
            self.segment(adapted, folder.parent)
            error = self.scoring.score(self.truth, folder.parent)["error"]
            taught = adapted.summary["rows"][sort] * adapted.pipeline.hop
            rows.append([sort, round(taught), seconds, *shares, error])
        header = ["new label", "s taught", "CPU s", "% found", "% of other noise taken", "error"]
        table("Adapting", header, rows)


def songs(model: smd.Model, folder: Path) -> None:
    """All of a song should be `music`. Each subfolder, such as a genre, gets a row."""
    labels, rows = ("music", "speech+music", "speech", "noise"), []
    for genre in sorted({path.parent for path in folder.rglob("*.*")}):
        paths = list(genre.glob("*.*"))
        heard = sum((Counter(smd.segment(path, model).totals()) for path in paths), Counter[str]())
        sound = heard.total() - heard["silence"]
        rows.append([genre.name, len(paths), *(100 * heard[label] / sound for label in labels)])
    table("Songs", ["", "songs", *(f"% `{label}`" for label in labels)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("-p", "--pipeline", default="default")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--songs", type=Path, help="a folder of songs to label as well")
    arguments = parser.parse_args()
    model = smd.load(arguments.pipeline)
    with tempfile.TemporaryDirectory() as work:
        bench, ours = Bench(arguments.shared, Path(work)), Path(work, "found")
        found = bench.segment(model, ours)
        bench.beside_peers(f"smd `{arguments.pipeline}`", ours)
        bench.hard_cases(f"smd `{arguments.pipeline}`", model)
        bench.radio_clips(model)
        bench.confidence(found)
        if arguments.work:
            bench.adaptation(model, arguments.work / "audio")
        if arguments.songs:
            songs(model, arguments.songs)


if __name__ == "__main__":
    main()
