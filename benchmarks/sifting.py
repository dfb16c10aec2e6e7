"""Time the sifting kernel against PyEMD, at equal sift counts, on windows of real audio.

python benchmarks/sifting.py RECORDING...
"""

import sys
import time

import numpy as np
import soundfile
import soxr
from PyEMD import EMD

from smd_plugins.features.emd.sift import emd

RATE, SECONDS, IMFS, MOST_WINDOWS = 8000, 5, 10, 24


def main(paths: list[str]) -> None:
    windows = []
    for path in paths:
        samples, rate = soundfile.read(path, always_2d=True)
        mono = soxr.resample(samples.mean(axis=1), rate, RATE)
        windows += np.split(mono, range(RATE * SECONDS, len(mono) + 1, RATE * SECONDS))[:-1]
    windows = [window for window in windows if window.any()]
    if not windows:
        sys.exit(__doc__)
    windows = windows[:: -(-len(windows) // MOST_WINDOWS)]
    print(f"{len(windows)} windows of {SECONDS} s at {RATE} Hz; CPU ms a window")
    print("sifts    smd   PyEMD  ratio")
    for sifts in (2, 10):
        ours = theirs = 0.0
        for window in windows:
            start = time.process_time()
            found = np.count_nonzero(emd(window, IMFS, sifts)[2])
            middle = time.process_time()
            EMD(FIXE=sifts).emd(window, max_imf=found)
            ours, theirs = ours + middle - start, theirs + time.process_time() - middle
        each = 1000 / len(windows)
        print(f"{sifts:5} {ours * each:6.2f} {theirs * each:7.1f} {theirs / ours:6.1f}")


if __name__ == "__main__":
    main(sys.argv[1:])
