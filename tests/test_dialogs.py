import dataclasses
import pickle

import numpy as np
import pytest
from helpers import chat

import dialogkit as dk
from dialogkit.dialogs import MAX_CHARACTERS, MAX_TURNS


def test_every_way_of_indexing_keeps_name_and_scale(practice):
    assert practice[np.int64(3)] is practice[practice.ids[3]]
    mask = np.arange(len(practice)) < 2
    for key in (slice(2), [0, 1], list(practice.ids[:2]), mask, mask.tolist()):
        part = practice[key]
        assert (part.ids, part.name, part.scale) == (practice.ids[:2], "practice", practice.scale)
    with pytest.raises(IndexError, match="mask has 2"):
        practice[[True, False]]
    with pytest.raises(KeyError, match="No dialog has the id"):
        practice["nope"]


def test_split_is_a_seeded_partition(practice):
    parts = practice[:100].split(7, 2, 1)
    assert [len(part) for part in parts] == [70, 20, 10]
    assert sorted(i for part in parts for i in part.ids) == sorted(practice.ids[:100])
    assert parts == practice[:100].split(7, 2, 1) != practice[:100].split(7, 2, 1, seed=1)


def test_a_dialog_is_its_id_and_turns():
    a = chat("1", "hi", ratings={"A": [1]})
    assert a == chat("1", "hi") == pickle.loads(pickle.dumps(a))
    assert len({a, chat("1", "hi"), chat("2", "hi"), chat("1", "ho")}) == 3
    with pytest.raises(dataclasses.FrozenInstanceError):
        a.id = "2"
    with pytest.raises(ValueError, match="Two different dialogs"):
        dk.Corpus([a, chat("1", "ho")])


def test_rated_needs_every_score():
    dialogs = [chat("a", ratings={"A": [1], "S": [2]}), chat("b", ratings={"A": [1]}), chat("c")]
    assert dk.Corpus(dialogs).rated().ids == ("a",)
    assert dk.Corpus(dialogs).scale is None
    with pytest.raises(ValueError, match="rating 2, outside the scale"):
        dk.Corpus(dialogs, scale=(0, 1))


def test_limits():
    with pytest.raises(ValueError, match="the limit is"):
        dk.Turn("agent", "x" * (MAX_CHARACTERS + 1))
    with pytest.raises(ValueError, match="the limit is"):
        chat("long", *["x"] * (MAX_TURNS + 1))
