"""What a long recording's review page costs to write, and how smoothly it runs.

    python benchmarks/review.py FOLDER [--hours 10] [--spans 40000]

Needs the `test` extra, and chromium on PATH. The page is left in FOLDER.
"""

import argparse
import resource
import shutil
import time
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import sync_playwright

import smd_core as smd

SAMPLE = Path(__file__).resolve().parent.parent / "examples" / "sample.opus"
FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
FRAMES = 120
# Each is done once a frame; `n` counts the frames.
ACTIONS = {
    "pan, all of it in sight": "review.view.show(n, review.spans.duration - 200)",
    "pan, ten minutes in sight": "review.view.show(5 * n, 600)",
    "zoom from all to a second": "review.view.centre(900, review.spans.duration * 0.917 ** n)",
    "scroll the list": "review.queue.box.scrollTop = 3000 * n",
    "relabel": "review.select(7 * n); review.relabel(n % 2 ? 'noise' : 'silence')",
}


def write_page(page: Path, hours: float, count: int) -> None:
    samples, rate = soundfile.read(SAMPLE, dtype="float32", always_2d=True)
    seconds = [smd.Block(samples[n * rate : (n + 1) * rate], rate) for n in range(60)]
    random = np.random.default_rng(0)
    edges = np.cumsum([0, *random.lognormal(size=count)])
    labels = random.choice(["speech", "music", "speech+music"], count, p=[0.6, 0.3, 0.1]).tolist()
    times = pairwise((edges * 3600 * hours / edges[-1]).tolist())
    spans = [
        smd.Span(*ends, label, random.uniform(0.4, 1))
        for ends, label in zip(times, labels, strict=True)
    ]
    started = time.process_time()
    smd.review(smd.Audio(islice(cycle(seconds), round(3600 * hours))), page, "med", spans=spans)
    spent = time.process_time() - started
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    beside = sum(file.stat().st_size for file in page.parent.glob(f"{page.name}.audio/*"))
    print(f"written in {spent:.1f} CPU s ({3600 * hours / spent:.0f}x real time), {memory:.0f} MB")
    print(f"page {page.stat().st_size / 1e6:.1f} MB, audio beside it {beside / 1e6:.0f} MB")


def use_page(page: Path) -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=FLAGS.split()
        )
        tab = browser.new_page(viewport={"width": 1440, "height": 900})
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            """Milliseconds of CPU that the page's main thread has used."""
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(m["value"] for m in metrics if m["name"] == "TaskDuration")

        tab.goto(page.resolve().as_uri())
        tab.get_by_role("option").first.wait_for()
        print(f"{busy():6.0f} ms  load")
        for name, action in ACTIONS.items():
            before = busy()
            tab.evaluate(f"""async () => {{
                for (let n = 0; n < {FRAMES}; n++) {{
                    {action};
                    await new Promise(requestAnimationFrame);
                }}
            }}""")
            print(f"{(busy() - before) / FRAMES:6.1f} ms  {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--spans", type=int, default=40_000)
    arguments = parser.parse_args()
    write_page(arguments.folder / "long.html", arguments.hours, arguments.spans)
    use_page(arguments.folder / "long.html")
