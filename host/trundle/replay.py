"""Recorded ranges through a policy, on the host or on a board."""

from collections.abc import Sequence
from pathlib import Path

from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.link.rehearsal import Rehearsal
from trundle.policy import Policy
from trundle.policy.brain import make_brain
from trundle.rover import Rover
from trundle.sim.trace import RANGE_COLUMNS, read_range_mm
from trundle.tables import read_table
from trundle_core import actions, bench

Ranges = list[list[int]]  # rows of eight ranges from the body, in mm
Choice = tuple[str, str]  # action and layer


def read_ranges(path: Path, columns: Sequence[str] = RANGE_COLUMNS) -> Ranges:
    """`columns` hold metres, one for each sensor from left to right."""
    names = [column.strip().lower() for column in columns]
    return [[read_range_mm(row, name) for name in names] for row in read_table(path, names)]


def replay(policy: Policy, ranges: Ranges, rover: Rover) -> list[Choice]:
    """One decision for each row, reflex included, without learning or a goal."""
    brain = make_brain(policy, rover)
    bench.follow(brain, Order().fields())
    return [_choice(bench.judge(brain, row)) for row in ranges]


def replay_on_board(board: Board, policy: Policy, ranges: Ranges) -> list[Choice]:
    return [_choice(byte) for byte in Rehearsal(board, policy, Order()).judge(ranges)]


def _choice(byte: int) -> Choice:
    return actions.ACTION_NAMES[byte & 15], actions.LAYER_NAMES[byte >> 4]
