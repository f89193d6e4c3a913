"""convED: edit distance over turns (Lavi et al., 2021)."""

import math
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from dialogkit import encoders
from dialogkit._support import check_choice
from dialogkit.dialogs import Dialog, Turn, check_speakers
from dialogkit.similarity.measure import EditMeasure

if TYPE_CHECKING:  # imported where it is used, since it loads Numba
    from dialogkit.similarity import blocks


class ConvED(EditMeasure):
    """Edit distance in which pairing two turns costs `alpha * (1 - cosine)`.

    alpha: above 2, two turns that have nothing in common are dearer than two gaps.
    encoder: "minilm", "use", "ngrams", "multilingual", or a function from texts to vectors.
    normalize: divide the cost by both lengths ("sum"), by the longer ("longest"), or not (None).
    match_roles: pair only turns of the same role.
    gap: the cost of an unpaired turn, or a function of the turn.
    role_cost: a function of two roles, added to the cost of pairing them. It takes the place of
        `match_roles`; return `math.inf` to forbid a pair.

    >>> a = Dialog("a", [Turn("customer", "Hello"), Turn("agent", "Hi")])
    >>> b = Dialog("b", [Turn("customer", "Hello")])
    >>> ConvED(encoder="ngrams", normalize="longest").distance(a, b)
    0.5
    """

    encoder: encoders.Encoder

    def __init__(
        self,
        alpha: float = 2.2,
        *,
        encoder: encoders.EncoderLike = "minilm",
        normalize: str | None = "sum",
        match_roles: bool = True,
        gap: float | Callable[[Turn], float] = 1.0,
        role_cost: Callable[[str, str], float] | None = None,
    ) -> None:
        self.alpha = _amount("alpha", alpha)
        self.encoder = encoders.get(encoder)
        super().__init__(normalize)
        check_choice("match_roles", match_roles, (True, False))
        self.match_roles = bool(match_roles)
        self.gap = gap if callable(gap) else _amount("gap", gap)
        if role_cost is not None and not callable(role_cost):
            raise TypeError(f"role_cost={role_cost!r} must be a function of two roles.")
        self.role_cost = role_cost

    def vectors(self, turns: Sequence[Turn]) -> np.ndarray:
        """The turns' unit vectors, shape (turns, dimensions)."""
        return self.encoder([turn.text for turn in turns])

    def gap_costs(self, turns: Sequence[Turn]) -> np.ndarray:
        if callable(self.gap):
            return np.array([_amount("gap(turn)", self.gap(turn)) for turn in turns], float)
        return np.full(len(turns), float(self.gap))

    def substitution_costs(self, a: Iterable[Turn], b: Iterable[Turn]) -> np.ndarray:
        turns = [*a]
        m = len(turns)
        turns += b
        vectors = self.vectors(turns).astype(float)
        costs = self.alpha * np.maximum(1 - vectors[:m] @ vectors[m:].T, 0)
        texts = np.array([hash(turn.text) for turn in turns])
        costs[texts[:m, None] == texts[m:]] = 0
        numbers = _numbered(turn.role for turn in turns)
        roles = np.array([numbers[turn.role] for turn in turns], int)
        if self.role_cost is not None:
            costs += self._role_costs(numbers)[np.ix_(roles[:m], roles[m:])]
        elif self.match_roles:
            costs[roles[:m, None] != roles[m:]] = np.inf
        return costs

    def _role_costs(self, roles: dict[str, int]) -> np.ndarray:
        if self.role_cost is None or not roles:
            return np.zeros((0, 0))
        costs = np.array([[self.role_cost(x, y) for y in roles] for x in roles], float)
        if not (costs >= 0).all():
            raise ValueError(f"role_cost gave {costs.min()}. A cost must be 0 or more.")
        return costs

    def _costs(self, dialogs: list[Dialog]) -> "blocks.Costs":
        from dialogkit.similarity import blocks

        roles = _numbered(turn.role for dialog in dialogs for turn in dialog.turns)
        return blocks.Costs(
            vectors=self.vectors,
            gaps=self.gap_costs,
            alpha=float(self.alpha),
            roles=roles,
            match_roles=self.match_roles and self.role_cost is None,
            role_costs=self._role_costs(roles),
        )

    def _pairwise(self, rows: list[Dialog], columns: list[Dialog] | None) -> np.ndarray:
        from dialogkit.similarity import blocks

        costs = blocks.all_pairs(rows, columns, self._costs(rows + (columns or [])))
        return self._normalized(costs, rows, columns)

    def check(self, dialogs: Sequence[Dialog]) -> None:
        super().check(dialogs)
        if self.match_roles and self.role_cost is None:
            check_speakers(dialogs, 4, "Or use ConvED(match_roles=False).")


def _numbered(roles: Iterable[str]) -> dict[str, int]:
    return {role: number for number, role in enumerate(dict.fromkeys(roles))}


def _amount(name: str, value: float) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise ValueError(f"{name}={value!r} must be a finite number, 0 or more.")
    return float(value)
