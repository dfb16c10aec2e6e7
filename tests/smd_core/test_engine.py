"""Chunks, windows and rows, against slices of the whole recording."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import smd_core as smd
from smd_core.audio.source import open_audio
from smd_core.engine.analysis import analyse
from smd_core.engine.grid import Grid, cut
from smd_core.engine.levels import LevelMeter
from smd_core.engine.threads import read_ahead
from smd_core.registry import as_registry

RATE = 1000


def features_of(samples, functions, window=1.0, hop=0.5, **reading):
    plugin = SimpleNamespace(smd_features=smd.hookimpl(lambda: functions))
    pipeline = {"sample_rate": RATE, "window": window, "hop": hop, "features": list(functions)}
    return smd.extract_features(samples, pipeline, plugins=[plugin], sample_rate=RATE, **reading)


def ramp(size):
    return np.arange(size, dtype=np.float32) / 2**16


def ends(window):
    return window.samples[[0, -1]] * 2**16


def test_windows_are_centred_and_slide_inward():
    found = features_of(ramp(2200), {"ends": ends})
    assert found.rows.tolist() == [[0, 999], [250, 1249], [750, 1749], [1200, 2199], [1200, 2199]]
    assert found.times.tolist() == [[0, 0.5], [0.5, 1], [1, 1.5], [1.5, 2], [2, 2.2]]
    assert found.columns == ("ends.0", "ends.1")


def test_a_short_recording_is_reflected_only_as_far_as_each_extractor_needs():
    @smd.feature(shortest=0.4)
    def needy(window):
        return ends(window)

    assert features_of(ramp(300), {"ends": ends, "needy": needy}).rows.tolist() == [
        [0, 299, 0, 199]
    ]


@pytest.mark.parametrize("seed", range(40))
def test_chunks_hold_every_cell_once_with_its_context(seed):
    random = np.random.default_rng(seed)
    size, hop, before, after, most = random.integers(1, [3000, 300, 500, 500, 9]).tolist()
    samples = ramp(size)
    blocks = np.split(samples, np.sort(random.integers(0, size, random.integers(30))))
    chunks = list(cut(blocks, Grid(RATE, hop, hop, before, after), most=most, eager=seed % 2))

    assert [cell for chunk in chunks for cell in chunk.cells] == list(range(-(-size // hop)))
    assert chunks[-1].at_end
    for chunk in chunks:
        assert np.array_equal(chunk.samples, samples[chunk.offset : chunk.end])
        assert not chunk.samples.flags.writeable
        assert chunk.offset <= max(0, chunk.cells.start * hop - before)
        assert chunk.end >= min(size, chunk.cells.stop * hop + after)
        assert len(chunk.samples) >= min(size, before + hop + after)


@pytest.mark.parametrize("rate", [8000, 22050])
@pytest.mark.parametrize("most", [1, 7, 1000])
def test_levels_are_each_frames_variance(rate, most):
    samples = (0.2 + 0.01 * np.random.default_rng(0).standard_normal(rate + 57)).astype("float32")
    meter, size = LevelMeter(), rate // 100
    chunks = cut([samples], Grid(rate, 777, 777, size + 1, size + 1), most=most)
    levels = np.concatenate([meter.measure(chunk) for chunk in chunks])
    starts = [*(n * rate // 100 for n in range(100)), len(samples) - size]
    expected = [10 * np.log10(samples[at : at + size].astype(float).var()) for at in starts]
    assert levels == pytest.approx(expected, abs=0.01)


def test_a_shared_step_runs_once_per_window_and_options():
    calls = []

    def step(window, *, power):
        calls.append(power)
        return (window.samples**power).sum()

    def using(power):
        return lambda window: window.shared(step, power=power)

    features_of(ramp(3000), {"a": using(1), "b": using(1), "c": using(2)}, hop=1)
    assert calls == [1, 2] * 3


def test_an_extractor_may_reuse_its_result_array():
    result = np.zeros(1)

    def first_sample(window):
        result[0] = window.samples[0] * 2**16
        return result

    assert features_of(ramp(2000), {"first": first_sample}, hop=1).rows.tolist() == [[0], [1000]]


def test_blas_has_one_thread_for_features_and_its_own_number_afterwards():
    def blas_threads(window=None):
        numpys = [pool for pool in threadpool_info() if "numpy.libs" in pool["filepath"]]
        return [pool["num_threads"] for pool in numpys] or pytest.skip("NumPy has no OpenBLAS")

    with threadpool_limits(2):
        assert (features_of(ramp(6000), {"threads": blas_threads}, chunk_seconds=1).rows == 1).all()
        assert blas_threads() == [2]


def whole_chunk(chunk: smd.Chunk):
    return np.zeros((len(chunk.cells) + 1, 2))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda w: [np.nan if w.samples[0] else 0], "'bad' at 1.00 s returned NaN"),
        (lambda w: np.zeros(3 if w.samples[0] else 2), r"'bad' at 1.00 s returned shape \(3,\)"),
        (lambda w: np.zeros((2, 2)), r"'bad' at 0.00 s returned shape \(2, 2\)"),
        (lambda w: [], r"'bad' at 0.00 s returned shape \(0,\)"),
        (lambda w: None, "'bad' at 0.00 s returned NoneType, not real numbers"),
        (lambda w: 1 / 0, r"'bad' at 0.00 s failed: ZeroDivisionError.*test_engine.py, line"),
        (lambda w: w.samples.fill(0), "read-only"),
        (whole_chunk, r"returned shape \(4, 2\), not 3 rows"),
    ],
)
def test_a_broken_contract_names_the_plugin_and_the_time(function, message):
    with pytest.raises(smd.PluginError, match=message):
        features_of(ramp(3000), {"bad": function}, hop=1)


class Threads:
    """A reader of one long recording that notes which threads decode it."""

    def __init__(self, fails_at=None):
        self.seen, self.is_open, self.fails_at = set(), False, fails_at

    @smd.hookimpl
    def smd_readers(self):
        return {"threads": smd.Reader(lambda _: self.read(), lambda source: source is self)}

    @contextmanager
    def read(self):
        self.is_open = True
        yield smd.Audio(self.blocks(), duration=60)
        self.is_open = False

    def blocks(self):
        for second, samples in enumerate(np.split(ramp(60 * RATE), 60)):
            if second == self.fails_at:
                raise smd.InputError("it broke")
            assert self.is_open
            self.seen.add(threading.get_ident())
            yield smd.Block(samples[:, None], RATE)


def analysed(reader, jobs):
    grid, registry = Grid(RATE, RATE, RATE, 20, 20), as_registry([reader])
    parts = analyse(reader, grid, lambda chunk: chunk.samples, registry=registry, jobs=jobs)
    return np.concatenate([part.rows for part in parts])


def test_decoding_has_a_thread_of_its_own_only_with_several_jobs():
    alone, together = Threads(), Threads()
    assert np.array_equal(analysed(alone, 1), analysed(together, 2))
    assert (len(alone.seen), len(together.seen)) == (1, 2)


def test_the_default_pipeline_decodes_beside_its_network():
    alone, together = Threads(), Threads()
    spans = smd.segment(alone, plugins=[alone], chunk_seconds=10)
    assert smd.segment(together, plugins=[together], chunk_seconds=10, jobs=2).spans == spans.spans
    assert alone.seen == {threading.get_ident()} != together.seen


def test_an_error_in_the_decoding_thread_reaches_the_caller():
    with pytest.raises(smd.InputError, match="audio: it broke"):
        analysed(Threads(fails_at=50), 2)


def test_nothing_is_decoded_once_the_audio_is_closed():
    reader = Threads()
    with open_audio(reader, as_registry([reader])) as audio:
        ahead = read_ahead(audio.blocks)
        next(ahead)
    assert len(list(ahead)) <= 49  # what was decoded ahead
