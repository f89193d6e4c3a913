"""The STC-3 organisers' baseline network in Keras, and its training step."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dialogkit._support import require_tensorflow
from dialogkit.quality.loss import DiffLoss, keras, l_ce, l_diff

tf: Any = require_tensorflow("tensorflow")
_PADDED_TURNS = 1_500  # run at once; a batch is split by length, so that little of it is padding

# Keras warns that a recurrent layer drops its mask. Here no layer relies on being handed one.
warnings.filterwarnings(
    "ignore", r"Layer '(forward_|backward_)?(lstm|bidirectional).* mask attached"
)


def build(
    width: int, scores: int, bins: int, units: int, layers: int, dropout: float, seed: int
) -> Any:
    """Turn vectors and a mask in; one softmax for each score out."""
    seeds = iter(np.random.default_rng(seed).integers(2**30, size=5 * layers).tolist())
    glorot, orthogonal = keras.initializers.GlorotUniform, keras.initializers.Orthogonal
    turns, mask = keras.Input((None, width)), keras.Input((None,), dtype="bool")
    states = turns
    for _ in range(layers):
        forward, backward = (
            keras.layers.LSTM(
                units,
                return_sequences=True,
                go_backwards=backwards,
                kernel_initializer=glorot(next(seeds)),
                recurrent_initializer=orthogonal(seed=next(seeds)),
            )
            for backwards in (False, True)
        )
        # The mask goes to every layer by hand: Keras drops it after a recurrent one.
        states = keras.layers.Bidirectional(forward, backward_layer=backward)(states, mask=mask)
        states = keras.layers.Dropout(dropout, seed=next(seeds))(states)
    pooled = keras.ops.sum(states * keras.ops.cast(mask, "float32")[:, :, None], axis=1)
    logits = keras.layers.Dense(scores * bins, kernel_initializer="zeros", name="logits")(pooled)
    shares = keras.layers.Softmax()(keras.layers.Reshape((scores, bins))(logits))
    return keras.Model([turns, mask], shares)


def padded(dialogs: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Groups of similar length: their positions, their turns padded with zeros, and the mask."""
    order = np.argsort([-len(dialog) for dialog in dialogs], kind="stable")
    while len(order):
        longest = max(len(dialogs[order[0]]), 1)
        group, order = np.split(order, [max(_PADDED_TURNS // longest, 1)])
        mask = np.arange(longest) < np.array([len(dialogs[i]) for i in group])[:, None]
        turns = np.zeros((*mask.shape, dialogs[0].shape[1]), np.float32)
        turns[mask] = np.concatenate([dialogs[i] for i in group])
        yield group, turns, mask


class Runner:
    """Runs a network. Each graph is traced once, for all lengths, which keeps memory flat."""

    def __init__(self, network: Any) -> None:
        self.network = network
        self._inputs = [tf.TensorSpec(x.shape, x.dtype) for x in network.inputs]
        self._forward = tf.function(lambda *x: network(list(x)), self._inputs, autograph=False)

    def predict(self, dialogs: Sequence[np.ndarray]) -> np.ndarray:
        """Dialogs x scores x bins."""
        shares = np.empty((len(dialogs), *self.network.output_shape[1:]))
        for group, turns, mask in padded(dialogs):
            shares[group] = self._forward(turns, mask)
        return np.asarray(shares / shares.sum(axis=-1, keepdims=True))

    def trainer(self, alpha: float, learning_rate: float, mean: np.ndarray) -> Any:
        """A function that takes one Adam step on a batch, and returns its L_diff and L_ce.

        The network starts out predicting `mean`. From a random start, the sum over turns saturates
        the softmax within a few steps, and L_diff alone has no gradient to get it back.
        """
        self.network.get_layer("logits").bias.assign(np.log(mean.ravel() + 1e-3))
        network, loss = self.network, DiffLoss(alpha, reduction=None)
        optimizer = keras.optimizers.Adam(learning_rate)
        optimizer.build(network.trainable_weights)
        apply = tf.function(optimizer.apply, autograph=False)

        @tf.function(
            input_signature=[*self._inputs, tf.TensorSpec(network.output_shape)], autograph=False
        )
        def sums(turns: Any, mask: Any, gold: Any) -> list[Any]:
            with tf.GradientTape() as tape:
                pred = network([turns, mask], training=True)
                total = tf.reduce_sum(loss(gold, pred))
            parts = [tf.reduce_sum(part(gold, pred)) for part in (l_diff, l_ce)]
            return [*parts, *tape.gradient(total, network.trainable_weights)]

        def step(dialogs: Sequence[np.ndarray], gold: np.ndarray) -> tuple[float, float]:
            groups = (sums(x, mask, gold[i].astype("f4")) for i, x, mask in padded(dialogs))
            totals = next(groups)
            for group in groups:
                totals = [a + b for a, b in zip(totals, group, strict=True)]
            diff, ce, *gradients = (total / gold[..., 0].size for total in totals)
            apply(gradients)
            return float(diff), float(ce)

        return step
