"""Runs that share a folder on file systems whose locks are missing, or stay on one machine."""

import errno
import fcntl
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import smd_core as smd
from smd_core.batch import presence
from smd_core.batch.workspace import Workspace


@pytest.fixture(params=["working", "node-local", "ignored", "ENOSYS", "ENOLCK", "EOPNOTSUPP"])
def locks(request, monkeypatch):
    """Mocks flock. Where locks are node-local, each thread is a machine."""
    real, owners = fcntl.flock, {}

    def flock(file, operation):
        if request.param.startswith("E"):
            raise OSError(getattr(errno, request.param), request.param)
        is_own = owners.setdefault(file.name, threading.get_ident()) == threading.get_ident()
        if request.param == "working" or (request.param == "node-local" and is_own):
            real(file, operation)

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(presence, "BEAT", 0.04)
    if request.param == "node-local":
        monkeypatch.setattr("platform.node", lambda: str(threading.get_ident()))
    return request.param


def elsewhere(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result(timeout=120)


def killed_in_its_turn(folder):
    """Leave what a run on another machine does, and return its folder."""
    with Workspace(folder / "elsewhere", "team") as run, run.turn():
        shutil.copytree(folder / "elsewhere/.smd", folder / ".smd")
    return folder / ".smd" / run.path.name


def test_a_living_run_keeps_its_files_and_the_last_knows_that_it_is(tmp_path, locks):
    def short_run():
        with Workspace(tmp_path, "team") as second, second.last_turn() as is_last:
            return is_last

    with Workspace(tmp_path, "team") as first:
        (first.staging / "clip").touch()
        assert elsewhere(short_run) is False
        assert (first.path / "clip").exists()
        with first.last_turn() as is_last:
            assert is_last
        assert elsewhere(short_run) is True
    assert not list((tmp_path / ".smd").iterdir())


def test_turns_exclude_each_other_and_one_shard_is_the_last(tmp_path, locks):
    begun, inside, lasts = threading.Barrier(4, timeout=120), [], []

    def shard(index):
        with Workspace(tmp_path, "team") as run:
            for _ in range(3):
                with run.turn():
                    inside.append(index)
                    time.sleep(0.005)
                    assert inside == [index]
                    inside.clear()
            begun.wait()
            with run.last_turn() as is_last:
                lasts.append(is_last)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shard, range(4)))
    assert lasts == [False, False, False, True]


@pytest.mark.filterwarnings("ignore:.*another run has died")
def test_a_dead_runs_files_and_turn_are_taken_away(tmp_path, locks):
    dead = elsewhere(lambda: killed_in_its_turn(tmp_path))
    with Workspace(tmp_path, "team") as run, run.last_turn() as is_last:
        assert is_last and not dead.exists()


@pytest.mark.parametrize("locks", ["node-local"], indirect=True)
@pytest.mark.filterwarnings("ignore:.*another run has died")
def test_only_a_run_that_died_lately_is_waited_for(tmp_path, locks, monkeypatch):
    dead = elsewhere(lambda: killed_in_its_turn(tmp_path))
    with pytest.warns(smd.SmdWarning, match="to be sure that another run has died"):
        assert presence.dead_among([dead]) == [dead]
    os.utime(dead / "pulse", (0, 0))
    monkeypatch.setattr(presence, "SILENCE", 10**9)
    assert presence.dead_among([dead]) == [dead]


@pytest.mark.parametrize("locks", ["node-local"], indirect=True)
def test_a_clock_that_is_far_behind_does_not_make_a_run_dead(tmp_path, locks, monkeypatch):
    with Workspace(tmp_path, "team") as run:
        monkeypatch.setattr(presence, "LONG_AGO", -1)
        monkeypatch.setattr(presence, "PAUSE", presence.SILENCE)
        folder = run.staging
        assert elsewhere(lambda: presence.dead_among([folder])) == []


def test_a_run_that_was_taken_for_dead_says_so(tmp_path):
    with Workspace(tmp_path, "team") as run:
        shutil.rmtree(run.staging)
        with pytest.raises(smd.SmdError, match="run the command again"), run.turn():
            pass


@pytest.mark.parametrize("locks", ["node-local", "ENOSYS", "ENOLCK"], indirect=True)
def test_shards_make_the_corpus_that_one_run_does(shop, locks):
    shop.record("in/a.wav", "in/stall.wav")
    options = {"pipeline": shop.pipeline, "plugins": [shop.root / "trouble.py"], "jobs": 1}

    def run(folder, shard):
        return smd.export_clips(shop.root / "in", shop.root / folder, shard=shard, **options)

    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(run, "out", (2, 2))
        shop.stalled()
        run("out", (1, 2))
        is_early = (shop.root / "out/manifest.jsonl").exists()
        shop.armed.unlink()
        slow.result()
    run("fresh", (1, 1))
    assert not is_early and shop.files("out") == shop.files("fresh")
