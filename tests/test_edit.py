import pytest
from helpers import quick
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import dialogkit as dk

words = st.text("abc", max_size=8)


@quick
@given(words, words, st.tuples(*[st.integers(1, 4)] * 3))
def test_equals_rapidfuzz_and_steps_spell_both_words(a, b, weights):
    found = dk.align(a, b, *weights)
    assert found.cost == Levenshtein.distance(a, b, weights=weights) == found.table[-1, -1]
    assert sum(step.cost for step in found.steps) == found.cost
    assert "".join(x or "" for x, _ in found.pairs()) == a
    assert "".join(y or "" for _, y in found.pairs()) == b


def test_ties_prefer_pairing_then_deleting_from_the_end():
    assert dk.align("a", "b").pairs() == [("a", "b")]
    assert dk.align("a", "b", substitute=3).pairs() == [(None, "b"), ("a", None)]


def test_costs_can_be_functions_of_any_items():
    gaps = {"insert": len, "delete": len}
    assert dk.edit_distance([[1], [2, 3]], iter([[1]]), **gaps) == 2
    assert dk.edit_distance([1, 5], [1, 5.5], substitute=lambda x, y: abs(x - y)) == 0.5


@pytest.mark.parametrize("cost", [-1, float("nan")])
def test_bad_costs_are_refused(cost):
    with pytest.raises(ValueError, match="insert="):
        dk.align("a", "b", insert=cost)
