"""Real processes, which crash, are killed and share a folder."""

import json
import os
import resource
import signal
import subprocess
import sys

import pytest

from smd_core.batch.inputs import Recording
from smd_core.batch.job import Heard, Job, Outcome
from smd_core.batch.progress import Progress


def is_gone(pid):
    psutil = pytest.importorskip("psutil")
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_bad_files_and_crashes_do_not_stop_the_rest(shop):
    shop.record("in/a.wav", "in/crash.wav", "in/z.wav")
    (shop.root / "in/bad.mp3").write_text("no audio")
    lines = shop.run("clips in missing.wav -o out -j 1", status=1).stderr.splitlines()
    assert [line.split(": ")[2] for line in lines] == ["missing.wav", "in/bad.mp3", "in/crash.wav"]
    assert "worker crashed" in lines[2]
    assert shop.files("out")["manifest.jsonl"].count(b"\n") == 4
    (shop.root / "in/bad.mp3").unlink()
    assert "worker crashed" in shop.run("clips in -o out", status=1).stderr


@pytest.mark.parametrize(("sign", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_workers_end_with_their_parent_and_a_rerun_gives_the_same_files(shop, sign, status):
    shop.record("in/a.wav", seconds=8)
    shop.record("in/stall1.wav", "in/stall2.wav", "in/z.wav")
    parent = shop.start(
        "clips in -o out -j 2",
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    workers = shop.stalled(2)
    os.killpg(parent.pid, sign)
    advice = b"smd: interrupted; run the same command again to resume\n"
    assert parent.communicate(timeout=60) == (b"", advice if sign == signal.SIGINT else b"")
    assert parent.returncode == status
    shop.wait_until(lambda: all(map(is_gone, workers)))
    shop.armed.unlink()
    assert "1 done before" in shop.run("clips in -o out -j 1").stdout
    shop.run("clips in -o fresh -j 2")
    assert shop.files("out") == shop.files("fresh")


def test_a_full_disk_is_mended_by_a_rerun(shop):
    shop.record("in/long.wav", seconds=20)
    shop.record("in/short.wav", seconds=2)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (line,) = shop.run("clips in -o out -j 1", status=1, preexec_fn=little_room).stderr.splitlines()
    out = shop.root / "out"
    assert line == f"smd: error: cannot write to {out}: File too large; in/long.wav is not done"
    shop.run("clips in -o out -j 1")
    shop.run("clips in -o fresh -j 1")
    assert shop.files("out") == shop.files("fresh")


def test_shards_that_overlap_make_the_corpus_that_one_run_does(shop):
    shop.record("in/a.wav", "in/b.wav", "in/c.wav", "in/d.wav", "in/stall.wav")
    slow = shop.start("clips in -o out --shard 1/2 -j 1")
    shop.stalled()
    assert "from 2 recordings" in shop.run("clips in -o out --shard 2/2 -j 1").stdout
    shop.armed.unlink()
    assert b"from 3 recordings" in slow.communicate(timeout=120)[0]
    shop.run("clips in -o fresh -j 1")
    assert shop.files("out") == shop.files("fresh")


@pytest.fixture
def cluster(shop):
    """The address of a scheduler on loopback, which has two worker processes."""
    pytest.importorskip("distributed")
    quiet = {"stderr": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    dask, note = [sys.executable, "-m", "dask"], shop.root / "scheduler.json"
    scheduler = shop.spawn(
        [*dask, "scheduler", *local, "--port", "0", "--scheduler-file", note], **quiet
    )
    shop.wait_until(lambda: note.exists() and note.read_text().endswith("}"))
    address = json.loads(note.read_text())["address"]
    for _ in range(2):
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", shop.root / "dask"]
        shop.spawn([*dask, "worker", address, *local, *options], **quiet)
    return address, scheduler


def test_a_cluster_that_loses_a_worker_gives_the_same_files(shop, cluster):
    shop.record("in/a.wav", "in/b.wav", "in/stall.wav", "in/z.wav")
    (shop.root / "in/bad.mp3").write_text("no audio")
    client = shop.start(f"clips in -o out --cluster {cluster[0]}")
    (worker,) = shop.stalled()
    os.kill(worker, signal.SIGKILL)
    shop.armed.unlink()
    output, errors = client.communicate(timeout=120)
    assert client.returncode == 1 and b"in/bad.mp3" in errors and b"Traceback" not in errors
    assert b"8 clips from 4 recordings" in output
    shop.run("clips in -o fresh -j 1", status=1)
    assert shop.files("out") == shop.files("fresh")


def test_a_lost_scheduler_ends_the_run(shop, cluster, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "3s")
    shop.record("in/stall.wav")
    client = shop.start(f"segment in -o out --cluster {cluster[0]}")
    shop.stalled()
    cluster[1].kill()
    errors = client.communicate(timeout=120)[1]
    assert client.returncode == 1 and b"lost the Dask scheduler" in errors
    assert b"Traceback" not in errors


def test_the_bar_estimates_unopened_files_and_ends_full():
    class Bar:
        total = done = 0

        def extend(self, seconds):
            self.total += seconds

        def advance(self, seconds):
            self.done += seconds

    bar = Bar()
    big, small = (Job(Recording(None, "", "", size, 0)) for size in (300, 100))
    meter = Progress(bar, [big, small])
    meter.update(big, Heard(10, 60))
    assert (bar.done, bar.total) == (10, 80)
    meter.update(big, Outcome(55))
    meter.update(small, Outcome(5))
    assert (bar.done, bar.total) == (65, 65)
