import json
import shutil

import numpy as np
import pytest

from dialogkit import readers
from dialogkit._support import bundled

SAMPLES = {
    "sgd.json": readers.read_sgd,
    "iard.json": readers.read_iard,
    "msdialog.json": readers.read_msdialog,
    "stc3.json": readers.read_stc3,
    "uss.txt": readers.read_uss,
}


def sample(name):
    return SAMPLES[name](bundled("samples", name))


def test_sgd_acts_and_ids_that_repeat_between_splits(tmp_path):
    assert [t.acts for t in sample("sgd.json")[0]][::2] == [
        ("INFORM_genre", "INFORM_city"),
        ("GOODBYE",),
    ]
    for split in ("train", "dev"):
        (tmp_path / split).mkdir()
        shutil.copy(bundled("samples", "sgd.json"), tmp_path / split / "dialogues_001.json")
    assert readers.read_sgd(tmp_path).ids == ("dev/1_00000", "1_00000")


def test_iard_and_msdialog_are_ordered_by_position():
    assert [t.acts for t in sample("iard.json")["7"]] == [("IQU",), ("REC-S",), ("ACC",)]
    assert [(t.role, t.acts) for t in sample("msdialog.json")["20"]] == [
        ("customer", ("OQ",)),
        ("customer", ("FD",)),
        ("agent", ("GG", "PA")),
    ]


def test_uss_overall_is_no_turn():
    corpus = sample("uss.txt")
    assert [(len(d), d.ratings["overall"]) for d in corpus] == [(2, (4, 5, 4)), (1, (1, 2, 2))]
    assert corpus[0].turns[1].text == '"Done", as they say.'
    assert corpus.scale == (1, 2, 3, 4, 5)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(name, encoding, tmp_path):
    text = bundled("samples", name).read_text("utf-8")
    (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert SAMPLES[name](tmp_path / name) == sample(name)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("damage", ["", "[]", "[1]", '{"a": {}}', None])
def test_damaged_files_are_named(name, damage, tmp_path):
    cut = bundled("samples", name).read_text("utf-8")[:-25]
    (tmp_path / name).write_text(cut if damage is None else damage, "utf-8")
    with pytest.raises(readers.ReadError, match=name):
        SAMPLES[name](tmp_path / name)


def test_stc3_with_and_without_annotations():
    rated, unrated = corpus = sample("stc3.json")
    assert rated.ratings == {"A": (1, -2), "S": (0, 0), "E": (2, 1)} and not unrated.ratings
    assert [turn.text for turn in rated][::2] == ["My phone has no signal.\nSince Monday!", ""]
    assert (unrated.turns[1].role, unrated.turns[1].text) == ("agent", "请重启一下试试。")
    assert corpus[1:].scale == (-2, -1, 0, 1, 2)


def test_a_run_labels_each_share_with_its_rating(tmp_path):
    corpus, shares = sample("stc3.json"), np.random.default_rng(0).dirichlet(np.ones(5), (2, 3))
    readers.write_run(tmp_path / "run.json", corpus, shares)
    entry = json.loads((tmp_path / "run.json").read_text())[1]
    assert entry["id"] == "4002" and list(entry["quality"]["S"]) == ["2", "1", "0", "-1", "-2"]
    assert entry["quality"]["S"]["-2"] == shares[1, 1, 0]
    with pytest.raises(ValueError, match="add up to 1"):
        readers.write_run(tmp_path / "run.json", corpus, 2 * shares)
