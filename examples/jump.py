"""The `sectio` command with one more boundary method."""

import numpy as np
from numpy.typing import NDArray

import sectio


@sectio.boundary_method("jump")
def boundaries(rows: NDArray[np.float32], times: NDArray[np.float64], margin: float = 0.0) -> list[float]:
    """Cuts where the feature changes most within eight steps."""
    change = np.abs(np.diff(rows, axis=0, prepend=rows[:1])).sum(axis=1)
    steps = range(9, len(rows) - 8)
    return [times[at] for at in steps if np.delete(change[at - 8 : at + 9], 8).max() + margin < change[at]]


if __name__ == "__main__":
    sectio.main()
