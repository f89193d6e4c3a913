"""The synthetic practice corpus and its simulated raters."""

import os
import re
import subprocess
import sys
import tomllib
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from dialogkit._support import bundled
from dialogkit.datasets import panel, practice

WRITTEN = {
    "wifi-quick": 6,
    "wifi-detour": 8,
    "wifi-chatty": 8,
    "wifi-gave-up": 8,
    "parcel-moved": 6,
    "parcel-moved-again": 6,
    "parcel-lost": 6,
    "refund-escalated": 10,
}


@pytest.fixture(scope="module")
def corpus():
    return practice.generate()


def acts(dialog):
    return [act for turn in dialog for act in turn.acts]


def votes(corpus, score):
    return np.array([dialog.ratings[score] for dialog in corpus])


def test_size_and_ids(corpus):
    assert (corpus.name, corpus.scale) == ("practice", (-2, -1, 0, 1, 2))
    assert corpus.ids == (*(f"p{i:04d}" for i in range(1, 641)), *WRITTEN)
    assert np.mean([6 <= len(dialog) <= 22 for dialog in corpus]) > 0.9
    assert len({str(dialog) for dialog in corpus}) == len(corpus)


def test_meta(corpus):
    topics, outcomes, bots = (
        Counter(d.meta[key] for d in corpus) for key in ("topic", "outcome", "bot")
    )
    assert len(topics) == 7 and min(topics.values()) > 60
    assert set(outcomes) == {"resolved", "escalated", "abandoned"}
    assert min(outcomes.values()) > 50
    assert set(bots) == {"v1", "v2"} and min(bots.values()) > 280
    for dialog in corpus:
        assert ("ESCALATE" in acts(dialog)) == (dialog.meta["outcome"] == "escalated")
        assert ("GIVE_UP" in acts(dialog)) == (dialog.meta["outcome"] == "abandoned")


def test_every_branch_is_taken_sometimes(corpus):
    branches = "GREET REQUEST_name CORRECT REPORT_failure ASK_WAIT COMPLAIN APOLOGISE SMALL_TALK"
    for act in branches.split():
        assert 0.05 < np.mean([act in acts(dialog) for dialog in corpus]) < 0.8, act
    assert {acts(dialog).count("OFFER_fix") for dialog in corpus[:640]} == {1, 2}
    assert 0.8 < np.mean([a.role != b.role for d in corpus for a, b in pairwise(d)]) < 0.99


def test_turns_are_labelled_and_filled_in():
    for dialog in practice.generate(2000, seed=1):
        for turn in dialog:
            assert turn.role in ("customer", "agent")
            assert turn.text and not re.search(r"[][{}|]|  | [,.?]|^ | $", turn.text), turn
            assert turn.acts
            assert all(re.fullmatch(r"[A-Z]+(_[A-Z]+)*(_[a-z]+)*", act) for act in turn.acts)


def test_wordings_are_many_and_overlap(corpus):
    tables = tomllib.loads(bundled("practice", "wordings.toml").read_text(encoding="utf-8"))
    for role in ("agent", "customer"):
        for act, wordings in tables[role].items():
            assert len(set(wordings)) >= 6, act
    assert len({t.acts for d in corpus for t in d if t.text == "ok thanks"}) >= 2


def test_same_in_another_process():
    code = (
        "from dialogkit.datasets.practice import generate\n"
        "print(ascii([(d.turns, d.ratings, d.meta) for d in generate(40)]))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[1],
        env={**os.environ, "PYTHONHASHSEED": "7", "DIALOGKIT_FETCH_CORPORA": "0"},
        text=True,
    )
    assert output.strip() == ascii([(d.turns, d.ratings, d.meta) for d in practice.generate(40)])


def test_n_adds_dialogs_and_seed_changes_only_the_generated_ones(corpus):
    assert practice.generate(5)[:5] == corpus[:5]
    other = practice.generate(5, seed=1)
    assert other[:5] != corpus[:5]
    assert all(other[name].ratings == corpus[name].ratings for name in WRITTEN)


@pytest.mark.parametrize("bad", [{"n": -1}, {"n": 2.5}, {"seed": None}])
def test_bad_arguments(bad):
    with pytest.raises(ValueError, match="whole number"):
        practice.generate(**bad)


def test_raters_disagree_but_follow_the_outcome(corpus):
    outcomes = np.array([dialog.meta["outcome"] for dialog in corpus])
    for score in "ASE":
        table = votes(corpus, score)
        assert table.shape == (648, 19) and table.dtype.kind == "i"
        assert 0.75 < np.median(table.std(axis=1)) < 1.05
        means = [table[outcomes == o].mean() for o in ("abandoned", "escalated", "resolved")]
        assert means == sorted(means)


def test_raters_keep_their_habits(corpus):
    a, s = (votes(corpus, score) for score in "AS")
    assert np.corrcoef(s.mean(axis=0), [r.leniency for r in panel.RATERS])[0, 1] > 0.8
    assert np.corrcoef(s.std(axis=0), [r.spread for r in panel.RATERS])[0, 1] > 0.6
    a, s = (t - t.mean(axis=0) - t.mean(axis=1, keepdims=True) for t in (a, s))
    assert 0.25 < np.corrcoef(a.ravel(), s.ravel())[0, 1] < 0.8


def test_panel_splits_on_the_escalated_refund(corpus):
    count = Counter(corpus["refund-escalated"].ratings["A"])
    assert count[-2] + count[-1] >= 6 and count[1] + count[2] >= 6
    assert count[0] < min(max(count[-2], count[-1]), max(count[1], count[2]))


def test_planted_difference(corpus):
    asks = {
        f"REQUEST_{p['slot']}" for t in practice._read("topics").values() for p in t["problems"]
    }
    clarifies, fails = {}, {}
    for bot in ("v1", "v2"):
        flows = [acts(dialog) for dialog in corpus[:640] if dialog.meta["bot"] == bot]
        clarifies[bot] = np.mean([bool(asks & set(f[: f.index("OFFER_fix")])) for f in flows])
        fails[bot] = np.mean(["REPORT_failure" in flow for flow in flows])
    assert clarifies["v2"] > clarifies["v1"] + 0.45
    assert fails["v2"] < fails["v1"] - 0.12


def test_written_dialogs(corpus):
    for name, length in WRITTEN.items():
        assert [turn.role for turn in corpus[name]] == ["customer", "agent"] * (length // 2)
        assert all(len(turn.text.split()) < 15 for turn in corpus[name])
    quick, detour, chatty = (acts(corpus[f"wifi-{x}"]) for x in ("quick", "detour", "chatty"))
    assert detour[:1] + detour[3:] == quick == chatty[:3] + chatty[5:]
    assert acts(corpus["parcel-moved"]) == acts(corpus["parcel-moved-again"])
    for fact in ("Maren", "Alderwick", "12 March"):
        assert fact not in str(corpus["parcel-moved-again"])
        for name in ("parcel-moved", "parcel-lost"):
            assert sum(fact in turn.text for turn in corpus[name]) >= 4
