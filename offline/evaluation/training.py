"""Training on what a split lets be known."""

import secrets

from app.bundle.parts import Bundle
from app.errors import SegueError
from offline.evaluation.splits import Split
from offline.inputs import Tables
from offline.pipeline import build_version
from offline.progress import say
from offline.recipes import RECIPES
from offline.settings import RecipeName


def train_for(split: Split, tables: Tables, recipe: RecipeName, seed: int) -> Bundle:
    """A version as `segue train` would release it, had the test part not yet happened."""
    browsing = tables.browsing
    if browsing is not None:
        permitted = split.permitted(browsing)
        if dropped := len(browsing) - len(permitted):
            say(f"Browsing rows left out because they copy events or belong to the test period: {dropped:,}.")
        browsing = permitted
    dataset = tables._replace(events=split.known, browsing=browsing).dataset()
    if (dataset.sequences.lengths - dataset.validation_tails).max() < 2:
        raise SegueError(
            "No visitor has two events in the training part, so there is no next item to learn. "
            f"{split.description} Try another --split."
        )
    return build_version(dataset, RECIPES[recipe](dataset.sequences), seed, secrets.token_hex(16))
