"""What search needs of an embedding model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    name: str
    is_local: bool
    """Whether a prompt can afford to have a few texts embedded on the spot."""

    def documents(self, texts: Sequence[str]) -> Vectors:
        """One unit vector a row."""

    def queries(self, texts: Sequence[str]) -> Vectors:
        """Like `documents`, for questions that nobody is waiting on."""

    def query(self, text: str) -> Vectors:
        """One unit vector, soon enough for a prompt, or an error."""


def unit(vectors: NDArray[np.generic]) -> Vectors:
    floats = vectors.astype(np.float32)
    floats /= np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1e-12)
    return floats
