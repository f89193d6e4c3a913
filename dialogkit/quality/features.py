"""What the Predictor sees of a dialog: averages of its turns, its shape, and its last exchange."""

from functools import lru_cache

import numpy as np

from dialogkit.dialogs import Dialog

SHAPE, CUES = 6, 15  # how many numbers `shape` and `_cues` give
_SHARPNESS = 1.5  # of the kernel: two ordinary endings are exp(-1.5) alike


def pooling(dialog: Dialog) -> np.ndarray:
    """Four averages over turns: the customer's and the others', evenly and then toward the end."""
    customer = np.array([turn.role == "customer" for turn in dialog], bool)
    sides = np.array([customer, ~customer], float)
    later = sides.sum(axis=1, keepdims=True) - sides.cumsum(axis=1)
    weights = np.vstack([sides, sides * 0.5**later])
    return np.asarray(weights / weights.sum(axis=1, keepdims=True).clip(1))


def shape(dialog: Dialog) -> np.ndarray:
    """Turns and characters a turn on each side, the last turn's size, and who spoke last."""
    sizes = np.array([len(turn.text) for turn in dialog], float)
    customer = np.array([turn.role == "customer" for turn in dialog], bool)
    counts = np.array([customer.sum(), (~customer).sum()])
    lengths = np.array([sizes[customer].sum(), sizes[~customer].sum()]) / counts.clip(1)
    return np.r_[np.log1p([*counts, *lengths, sizes[-1:].sum()]), customer[-1:].sum()]


def exchange(dialog: Dialog, vectors: np.ndarray) -> np.ndarray:
    """The vectors of the last two turns, and cues to how the one answers the other."""
    last = np.vstack([np.zeros((4, vectors.shape[1])), vectors[-4:]])[:-5:-1]  # the latest first
    texts = [*(turn.text[:500] for turn in dialog.turns[:-5:-1]), "", "", "", ""][:4]
    return np.r_[last[0], last[1], _cues(last @ last.T, texts)]


def _cues(cosines: np.ndarray, texts: list[str]) -> list[float]:
    from rapidfuzz.fuzz import ratio

    reply = texts[0]
    return [
        *cosines[0, 1:],  # is it about what was said before?
        *cosines[1, 2:],
        *(ratio(reply.lower(), text.lower()) / 100 for text in texts[1:3]),  # is it an echo?
        *("?" in text for text in texts[:3]),
        *(np.log1p(len(text)) for text in texts[:2]),
        not texts[3],
        reply[:1].isupper(),
        reply.endswith((".", "!", "?")),
    ]


def exchange_scaling(exchanges: np.ndarray) -> np.ndarray:
    """Factors under which the last turn counts most, and the whole has a spread of 1."""
    last, before = exchanges[:, :-CUES].var(axis=0).reshape(2, -1).clip(1e-9)
    cues = exchanges[:, -CUES:].var(axis=0).clip(0.0025)
    shares = np.r_[
        np.full(len(last), 0.57 / last.sum()),
        np.full(len(before), 0.15 / before.sum()),
        0.28 / CUES / cues,
    ]
    return np.asarray(np.sqrt(shares))


def waves(exchanges: np.ndarray, count: int) -> np.ndarray:
    """`count` features whose dot products are near a Gaussian kernel of the scaled exchanges.

    They are the cosines and sines of random projections (Rahimi and Recht, 2007). A linear model
    on them can tell a reply that fits from one that does not, and needs to keep no dialog.
    """
    angles = exchanges.astype(np.float32) @ _directions(exchanges.shape[1], count // 2)
    return np.hstack([np.cos(angles), np.sin(angles)])


@lru_cache(maxsize=2)
def _directions(width: int, count: int) -> np.ndarray:
    # Saved models depend on these very numbers. NumPy promises never to change RandomState's.
    drawn = np.random.RandomState(0).normal(0, _SHARPNESS**0.5, (width, count))
    drawn[:-CUES, : count // 6] = 0  # some waves see the cues alone
    drawn[-CUES:, : count // 6] *= 1.5
    return drawn.astype(np.float32)
