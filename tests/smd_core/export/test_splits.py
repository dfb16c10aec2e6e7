import json
import random
from collections import Counter

import pytest

import smd_core as smd
from smd_core.export.splits import as_shares, assign, split_recordings

SHARES = {"train": 0.98, "dev": 0.01, "test": 0.01}


def lengths(count, seed):
    """Seconds as uneven as those of podcasts: a minute to many hours."""
    rng = random.Random(seed)
    return {f"r{seed}_{index}": rng.lognormvariate(7, 1.3) for index in range(count)}


def shares_of(sides, seconds):
    totals = Counter()
    for name, side in sides.items():
        totals[side] += seconds[name] / sum(seconds.values())
    return dict(totals)


@pytest.mark.parametrize("seed", range(10))
def test_shares_are_met_and_sides_are_kept_as_the_corpus_grows(seed):
    earlier = {}
    for count in (200, 230, 600):
        seconds = lengths(count, seed)
        sides = assign(seconds, SHARES, earlier)
        assert earlier.items() <= sides.items()
        assert shares_of(sides, seconds) == pytest.approx(SHARES, rel=0.1)
        earlier = sides


def test_small_splits_are_not_biased_to_short_recordings():
    seconds = lengths(5000, 0)
    sides = assign(seconds, {"train": 0.8, "test": 0.2}, {})
    assert Counter(sides.values())["test"] == pytest.approx(1000, rel=0.15)


def test_a_corpus_that_is_built_anew_is_split_much_as_it_was():
    before, after = (assign(lengths(count, 0), {"a": 0.8, "b": 0.2}, {}) for count in (1000, 2000))
    assert sum(before[name] != after[name] for name in before) < 50


@pytest.mark.parametrize("seed", range(10))
def test_no_split_is_empty_while_there_are_recordings(seed):
    assert set(assign(lengths(3, seed), SHARES, {}).values()) == set(SHARES)
    assert set(assign(lengths(1, seed), SHARES, {}).values()) == {"train"}


def test_the_corpus_remembers_sides_by_content(tmp_path):
    seconds = {f"a{i}_{i:016x}": 10.0 for i in range(20)}
    first = split_recordings(seconds, as_shares("train=0.5,test=0.5"), tmp_path)
    other = split_recordings(seconds, as_shares("train=0.9,test=0.1"), tmp_path)
    assert Counter(other.values()) == {"train": 18, "test": 2}
    held_out = [name for name, side in first.items() if side == "test"]
    renamed = {f"new_{name}": 10.0 for name in held_out}
    again = split_recordings(renamed, as_shares({"test": 50, "train": 50}), tmp_path)
    assert set(again.values()) == {"test"}
    assert split_recordings(seconds, as_shares("train=50%, test=50%"), tmp_path) == first


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ("train", "NAME=SHARE"),
        ("train=0.9;test=0.1", "NAME=SHARE"),
        ("train=0.8,test=0.1", "add up to 0.9"),
        ("train=1,test=0", "above 0"),
        ("train=nan", "above 0"),
        ("a=0.5,A=0.5", "only once"),
        ("../a=1", "only letters"),
    ],
)
def test_wrong_shares_are_refused(split, message):
    with pytest.raises(smd.UsageError, match=message):
        as_shares(split)


def test_exports_of_a_growing_corpus_agree(make_corpus, tmp_path):
    sides = []
    for count, keep in ((20, None), (40, "snr > 5")):
        out = tmp_path / f"v{count}"
        done = make_corpus(count, 3).export(out, keep=keep, split="train=0.7,dev=0.1,test=0.2")
        assert done.splits["test"].hours == pytest.approx(0.2 * done.stats.total.hours, rel=0.1)
        pairs = {
            (json.loads(line)["recording"], path.parent.name)
            for path in out.glob("*/manifest.jsonl")
            for line in path.read_text().splitlines()
        }
        assert len(dict(pairs)) == len(pairs) == count
        sides.append(pairs)
    assert sides[0] < sides[1]


def test_a_missed_share_gives_a_warning(make_corpus, tmp_path):
    with pytest.warns(smd.SmdWarning, match="test has 0.0% of the hours, not 5.0%"):
        done = make_corpus(1).export(tmp_path / "out", split={"train": 0.95, "test": 0.05})
    assert list(done.splits) == ["train"]


def test_too_few_recordings_give_one_warning(make_corpus, tmp_path):
    with pytest.warns(smd.SmdWarning, match="train has 100.0% .*; dev has .*; test has") as caught:
        make_corpus(1).export(tmp_path / "out", split="train=0.8,dev=0.1,test=0.1")
    assert len(caught) == 1


def test_a_split_export_points_to_its_splits(make_corpus, tmp_path):
    corpus, out = make_corpus(), tmp_path / "out"
    done = corpus.export(out, split="train=0.8,test=0.2")
    with pytest.raises(smd.UsageError, match=r"one of its folders: \S+test, \S+train$"):
        smd.Corpus(out)
    assert smd.Corpus(out / "test").stats().total.clips == done.splits["test"].clips
    corpus.export(tmp_path / "shards", layout="webdataset")
    with pytest.raises(smd.UsageError, match="give the corpus that it was made from"):
        smd.Corpus(tmp_path / "shards")
