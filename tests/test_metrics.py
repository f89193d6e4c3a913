import json
from pathlib import Path

import numpy as np
import pytest
from helpers import chat, quick
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import jensenshannon

import dialogkit as dk
from dialogkit import quality

# What the NTCIR DialEval organisers' scorer gives.
REFERENCE = json.loads((Path(__file__).parent / "data/ordinal_measures.json").read_text())


@pytest.mark.parametrize("name", quality.METRICS)
def test_equal_to_the_organisers_scorer(name):
    for bins in {len(case["gold"]) for case in REFERENCE}:
        cases = [case for case in REFERENCE if len(case["gold"]) == bins]
        pred, gold, expected = ([case[k] for case in cases] for k in ("pred", "gold", name.lower()))
        np.testing.assert_allclose(quality.METRICS[name](pred, gold), expected, rtol=0, atol=1e-9)


def counts(bins):
    return st.lists(st.integers(0, 9), min_size=bins, max_size=bins).filter(any)


@quick
@given(st.integers(2, 11).flatmap(lambda bins: st.tuples(counts(bins), counts(bins))))
def test_any_number_of_bins(pair):
    p, g = pair
    places = np.linspace(0, 1, len(p))
    assert quality.nmd(p, g) == pytest.approx(stats.wasserstein_distance(places, places, p, g))
    assert quality.jsd(p, g) == pytest.approx(jensenshannon(p, g, 2) ** 2, abs=1e-12)
    for metric in quality.METRICS.values():
        assert metric(p, p) == 0 <= metric(p, g) <= 1 + 1e-12
        assert metric(p, g) == pytest.approx(metric(g[::-1], p[::-1]))


@pytest.mark.parametrize("metric", quality.METRICS.values())
@pytest.mark.parametrize(
    ("pred", "cause"),
    [
        ([1, 0], "2 bins"),
        ([2, -1, 0], "negative"),
        ([np.nan, 0, 1], "NaN"),
        ([0, 0, 0], "all-zero"),
    ],
)
def test_bad_distributions(metric, pred, cause):
    with pytest.raises(ValueError, match=cause):
        metric(pred, [1, 0, 0])


def test_a_missing_axis_does_not_compare_all_with_all():
    with pytest.raises(ValueError, match="shape"):
        quality.nmd(np.ones((4, 5)), np.ones((4, 1, 5)))


def test_all_sixteen_classes():
    for number in range(16):
        steps = [1 if bit == "1" else -1 for bit in f"{number:04b}"]
        assert quality.shape_class(np.cumsum([5, *steps])) == number
    assert quality.shape_class([1, 1, 1, 1, 1]) == 15


def test_noise_floor_is_near_the_error_of_the_true_shares():
    random = np.random.default_rng(0)
    truth = random.dirichlet([3] * 5, 400)
    votes = [random.choice(5, 19, p=shares).tolist() for shares in truth]
    corpus = dk.Corpus([chat(i, ratings={"A": v}) for i, v in enumerate(votes)], scale=range(5))
    for name, floor in quality.noise_floor(corpus).items():
        actual = quality.METRICS[name](truth, quality.distributions(corpus)[:, 0]).mean()
        assert floor[0] == pytest.approx(actual, rel=0.12), name


def test_tukey_with_two_models_is_the_paired_permutation_test():
    a, b = np.random.default_rng(1).normal([[0.5], [0]], size=(2, 12))
    exact = stats.permutation_test((a, b), lambda x, y: np.mean(x - y), permutation_type="samples")
    found = quality.tukey_hsd({"a": a, "b": b}).loc["a", "b"]
    assert found.p == pytest.approx(exact.pvalue, abs=0.015)
    assert found.effect == pytest.approx(stats.ttest_ind(a, b).statistic * (2 / 12) ** 0.5)


def test_tukey_holds_its_level_and_finds_a_real_difference():
    random = np.random.default_rng(0)

    def alarms(shift, runs):
        errors = random.exponential(size=(runs, 3, 30)) + 3 * random.random((runs, 1, 30))
        errors[:, 0] += shift
        tests = (quality.tukey_hsd(dict(enumerate(e)), 199, seed) for seed, e in enumerate(errors))
        return np.mean([(test.p <= 0.05).any() for test in tests])

    assert 0.03 < alarms(0, 1000) < 0.07  # three standard errors either way
    assert alarms(1, 50) > 0.8
