"""Which items are evaluated."""

import hashlib
from collections.abc import Sequence

import numpy as np

from holoeval.records import Item


def seeded_sample(items: Sequence[Item], size: int | None, seed: int, purpose: str) -> list[Item]:
    """Up to `size` items, in their given order.

    Each item draws its own place from its id, so a small sample lies inside a larger one, and neither the
    order of the rows nor the other rows change which of two items comes first.
    """
    if size is None or size >= len(items):
        return list(items)
    places = [
        hashlib.blake2b(f"{seed}\0{purpose}\0{item.id}".encode(), digest_size=8).digest() for item in items
    ]
    chosen = sorted(range(len(items)), key=places.__getitem__)[:size]
    return [items[position] for position in sorted(chosen)]


def helm_sample(items: Sequence[Item], size: int | None, seed: int) -> list[Item]:
    """HELM's choice at seed 0, in HELM's order. It depends on the order of the items, which a source fixes."""
    if size is None or size >= len(items):
        return list(items)
    return [items[position] for position in np.random.RandomState(seed).permutation(len(items))[:size]]
