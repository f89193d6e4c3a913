"""The Predictor's arithmetic: ridge regression, an ordinal link, and sharpening."""

from collections.abc import Iterator

import numpy as np


class Ridge:
    """Ridge regression of centred targets on centred features, for any penalty at little cost.

    units: a number for each row. Rows that share one are left out together.
    """

    def __init__(self, features: np.ndarray, units: np.ndarray | None = None) -> None:
        from scipy.linalg import eigh

        wide = features.shape[1] >= len(features)
        products = features @ features.T if wide else features.T @ features
        values, vectors = eigh(products.T, overwrite_a=True, driver="evd")  # in place, in float32
        keep = values > 10 * np.finfo(features.dtype).eps * max(values[-1], 1)  # above rounding
        self.features, self.values, vectors = features, values[keep], vectors[:, keep]
        self.basis = vectors if wide else features @ (vectors / np.sqrt(self.values))
        # The rows of each unit, with units of one size stacked so that they are solved at once.
        units = np.arange(len(features)) if units is None else units
        order, sizes = np.argsort(units, kind="stable"), np.bincount(units)[units]
        self.units = [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]

    def left_out(self, targets: np.ndarray, penalties: np.ndarray) -> Iterator[np.ndarray]:
        """For each penalty, every row's prediction by a fit to the rows outside its unit.

        Each is measured from the mean of those other rows. That mean runs against the row's own
        target, and a link fitted on predictions that include it would learn the artefact.
        """
        projected, n = self.basis.T @ targets.astype(self.basis.dtype), len(targets)
        for penalty in penalties:
            shrink = (self.values / (self.values + penalty)).astype(self.basis.dtype)
            errors = targets - self.basis @ (shrink[:, None] * projected)
            for rows in self.units:
                # `pull` is how much the unit's own targets drew its fitted values toward them.
                # Undoing that gives the errors of a fit that never saw the unit.
                own = self.basis[rows]
                pull = (own * shrink) @ own.swapaxes(1, 2) + 1 / n
                errors[rows] = np.linalg.solve(np.eye(rows.shape[1]) - pull, errors[rows])
                errors[rows] -= targets[rows].sum(axis=1, keepdims=True) / (n - rows.shape[1])
            yield targets - errors

    def weights(self, targets: np.ndarray, penalty: float) -> np.ndarray:
        """The fit to all rows: features x targets."""
        projected = self.basis.T @ targets.astype(self.basis.dtype)
        dual = self.basis @ (projected / (self.values + float(penalty))[:, None])
        return np.asarray(self.features.T @ dual)


def ordinal(merit: np.ndarray, link: np.ndarray) -> np.ndarray:
    """Proportional odds: P(vote <= bin k) = sigmoid(cut k - slope * merit); link = slope, cuts."""
    below = 0.5 + 0.5 * np.tanh((link[1:] - link[0] * merit[:, None]) / 2)
    return np.diff(below, prepend=0, append=1)


def fit_ordinal(merit: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """The link under which the votes are likeliest."""
    from scipy.optimize import minimize
    from scipy.special import logit

    gold = gold + 0.1 / gold.size  # a tenth of a dialog, spread out, keeps unused bins finite
    spread = merit.std() or 1.0

    def link(free: np.ndarray) -> np.ndarray:  # slope, first cut, and the steps to the next cuts
        return np.r_[free[0] / spread, np.cumsum(free[1:])]

    def loss(free: np.ndarray) -> tuple[float, np.ndarray]:
        shares = ordinal(merit, link(free)).clip(1e-12)
        below = shares.cumsum(axis=1)[:, :-1]
        pull = np.diff(gold / shares) * below * (1 - below)  # the gradient at each cut
        steps = pull.sum(axis=0)[::-1].cumsum()[::-1]
        return -(gold * np.log(shares)).sum(), np.r_[-pull.sum(axis=1) @ merit / spread, steps]

    cuts = logit(gold.sum(axis=0).cumsum()[:-1] / gold.sum())
    bounds = [(0, 20), (None, None)] + [(1e-6, None)] * (len(cuts) - 1)
    return link(minimize(loss, np.r_[0, np.diff(cuts, prepend=0)], jac=True, bounds=bounds).x)


def sharpened(shares: np.ndarray, power: float, floor: float) -> np.ndarray:
    """Raise to a power, drop the bins below `floor` times the largest, and scale to sum to 1."""
    shares = (shares / shares.max(axis=-1, keepdims=True)) ** power
    shares = np.where(shares < floor, 0, shares)
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True))
