"""Where a rover with a plan thought it was: a row for each row of its trace."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trundle.tables import Row, read_table
from trundle_core import actions

Beliefs = NDArray[Any]

# A board does not report its spread, which is then 0. The reason is FSλL's, for the decision.
BELIEF = np.dtype(
    [("x_m", "f4"), ("y_m", "f4"), ("heading_deg", "f4"), ("spread_m", "f4"), ("reason", "u4")]
)
COLUMNS = ("thought_x_m", "thought_y_m", "thought_heading_deg", "spread_m", "reason", "version")


def beliefs_csv(beliefs: Beliefs) -> str:
    rows = (
        f"{x_m:.3f},{y_m:.3f},{heading_deg:.1f},{spread_m:.3f},{actions.REASON_NAMES[reason]},1"
        for x_m, y_m, heading_deg, spread_m, reason in beliefs.tolist()
    )
    return "\n".join([",".join(COLUMNS), *rows]) + "\n"


def read_beliefs(path: Path) -> Beliefs:
    return np.array([_parse(row) for row in read_table(path, COLUMNS)], BELIEF)


def _parse(row: Row) -> tuple[Any, ...]:
    if row.number("version") != 1:
        raise row.fault(f"this Trundle reads version 1, not {row.cells['version']}")
    return *map(row.number, COLUMNS[:4]), row.word("reason", actions.REASON_NAMES)
