"""How alike items are, by the vectors that the transformer learned for them."""

from functools import partial

import numpy as np

from app.engine.context import Lift
from app.engine.knowledge import Knowledge
from app.engine.retrieval import unit

PULL = 4.0
"""What an item gains in its logit, for each unit of likeness that the events' weights move towards it."""

DECAY = 0.9 ** np.arange(50, dtype=np.float32)[::-1]


def pull(known: Knowledge, history: np.ndarray, weights: np.ndarray) -> Lift:
    """Towards items that are like those of the heavier events. Equal weights pull nowhere.

    The encoders read every event alike. This is what weighing them changes in the history's mean.
    """
    history, weights, decay = history[-len(DECAY) :], weights[-len(DECAY) :], DECAY[-len(history) :]
    shift = weights * decay / (weights @ decay) - decay / decay.sum()
    direction = (PULL * shift @ unit(known.ruel.vectors.take(history))).astype(np.float32)
    return Lift(partial(known.ruel.vectors.cosines, direction=direction))
