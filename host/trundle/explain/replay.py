"""Recorded ranges through a policy, on the host or on a board."""

from collections.abc import Sequence
from pathlib import Path

from trundle.errors import InputError
from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.link.rehearsal import Rehearsal
from trundle.policy import Policy
from trundle.policy.brain import make_brain
from trundle.rover import Rover
from trundle.runs.trace import RANGE_COLUMNS, read_range_mm
from trundle.tables import read_table
from trundle_core import actions, rehearsal

Ranges = list[list[int]]  # rows of eight ranges from the body, in mm
Choice = tuple[str, str]  # action and layer


def read_ranges(path: Path, columns: Sequence[str] = RANGE_COLUMNS) -> Ranges:
    """`columns` hold metres, one for each sensor from left to right."""
    if len(columns) != len(RANGE_COLUMNS):
        raise InputError(f"{len(columns)} columns are named, and there are eight sensors")
    names = [column.strip().lower() for column in columns]
    return [[read_range_mm(row, name) for name in names] for row in read_table(path, names)]


def replay(policy: Policy, ranges: Ranges, rover: Rover) -> list[Choice]:
    """One decision for each row, reflex included, without learning or a goal."""
    brain = make_brain(policy, rover)
    rehearsal.follow(brain, Order().fields())
    return [_choice(rehearsal.judge(brain, row)) for row in ranges]


def replay_on_board(board: Board, policy: Policy, ranges: Ranges) -> tuple[list[Choice], int]:
    """The board's decisions, and how many of them differ from this computer's."""
    theirs = [_choice(byte) for byte in Rehearsal(board, policy, Order()).judge(ranges)]
    ours = replay(policy, ranges, board.rover())
    return theirs, sum(one != other for one, other in zip(ours, theirs, strict=True))


def choices_csv(choices: list[Choice]) -> str:
    rows = (f"{row},{action},{layer}\n" for row, (action, layer) in enumerate(choices, 1))
    return "row,action,layer\n" + "".join(rows)


def _choice(byte: int) -> Choice:
    return actions.ACTION_NAMES[actions.action_of(byte)], actions.LAYER_NAMES[
        actions.layer_of(byte)
    ]
