"""The paper's section 3.6: one template for a cluster."""

import numpy as np
from numpy.typing import ArrayLike

from popword.clustering.criteria import spread
from popword.matching import from_cells, to_cells
from popword.rom.format import Bits


def minimean(distances: ArrayLike, members: ArrayLike) -> int:
    """The member of least mean distance to the others."""
    return int(np.asarray(members)[spread(distances, members, 1).argmin()])


def minimax(distances: ArrayLike, members: ArrayLike) -> int:
    """The member whose largest distance to the others is least."""
    return int(np.asarray(members)[spread(distances, members, np.inf).argmin()])


def majority(bits: Bits, tie_break: Bits) -> Bits:
    """The mean of one-bit patterns, as one bit again. `tie_break` decides an even vote."""
    votes = 2 * to_cells(bits).sum(axis=0) + to_cells(tie_break)
    return from_cells(votes > len(bits))
