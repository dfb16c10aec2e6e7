"""Run one other tool on a 16 kHz WAV file, for speed.py to time.

    python benchmarks/peers.py silero-vad|pyAudioAnalysis|PyEMD|emd FILE

PyEMD and emd sift the windows that `htia-mfcc` sees, twice for each of ten IMFs, and print the CPU
seconds of the sifting alone. A tool that is not installed ends the script with status 3.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import soundfile

NOT_INSTALLED = 3


def silero(path: str) -> None:
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    samples, _ = soundfile.read(path, dtype="float32")
    get_speech_timestamps(torch.from_numpy(samples), load_silero_vad())


def pyaudioanalysis(path: str) -> None:
    from pyAudioAnalysis import audioSegmentation

    model = Path(audioSegmentation.__file__).parent / "data" / "models" / "svm_rbf_sm"
    audioSegmentation.mid_term_file_classification(path, str(model), "svm_rbf")


def pyemd(path: str) -> None:
    from PyEMD import EMD

    time_sifting(path, lambda window: EMD(FIXE=2).emd(window, max_imf=10))


def emd(path: str) -> None:
    from emd.sift import sift

    twice = {"stop_method": "fixed", "max_iters": 2}
    time_sifting(path, lambda window: sift(window, max_imfs=10, imf_opts=twice))


def time_sifting(path: str, sift: Callable[..., object]) -> None:
    import soxr

    samples = soxr.resample(*soundfile.read(path), 8000)
    start = time.process_time()
    for first in range(0, len(samples) - 40000 + 1, 20000):
        window = samples[first : first + 40000]
        if window.any():
            sift(window / abs(window).max())
    print(time.process_time() - start)


TOOLS = {"silero-vad": silero, "pyAudioAnalysis": pyaudioanalysis, "PyEMD": pyemd, "emd": emd}

if __name__ == "__main__":
    try:
        TOOLS[sys.argv[1]](sys.argv[2])
    except ImportError as error:
        print(error, file=sys.stderr)
        sys.exit(NOT_INSTALLED)
