"""Policies cross a bad line whole, or not at all."""

import random
import struct
import zlib
from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.workloads import random_rules
from trundle import backups
from trundle.errors import BoardError
from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.link.rehearsal import Rehearsal, compare
from trundle.policy import Learning, Policy, Rule, load_policy
from trundle.policy.brain import to_image
from trundle_core import frames, parts, protocol


class BadLine:
    """Drops, flips, repeats and truncates, both ways, and now and then resets the board."""

    def __init__(self, world, seed):
        self.world, self.chance, self.harms = world, random.Random(seed), Counter()

    def __getattr__(self, name):
        return getattr(self.world, name)

    def write(self, data):
        if self.chance.random() < 0.003:
            self.harms["reset"] += 1
            self.world.reset("software")
        self.world.write(self.harm(data))

    def read(self, timeout_s):
        return self.harm(self.world.read(timeout_s))

    def harm(self, data):
        if not data or self.chance.random() > 0.12:
            return data
        at = self.chance.randrange(len(data))
        harms = {
            "drop": data[:at] + data[at + 1 :],
            "flip": data[:at] + bytes([data[at] ^ 1 << self.chance.randrange(8)]) + data[at + 1 :],
            "repeat a byte": data[: at + 1] + data[at:],
            "repeat all": data + data,
            "truncate": data[:at],
        }
        kind = self.chance.choice(list(harms))
        self.harms[kind] += 1
        return harms[kind]


@pytest.mark.slow
def test_1000_syncs_over_a_bad_line_damage_and_mix_nothing(make_board):
    world = make_board().port
    line = BadLine(world, 1)
    board = Board(line)
    policies = [Policy(random_rules(10 + 6 * n, random.Random(n))) for n in range(7)]
    images = [to_image(policy) for policy in policies]
    for sync in range(500):
        board.push(policies[sync % 7])
        assert (world.flash / "policy.bin").read_bytes() == images[sync % 7]
        assert board.pull() == policies[sync % 7]
    assert len(line.harms) == 6 and min(line.harms.values()) > 10


def test_100_rules_take_under_3_kb_each_way(make_board):
    board = make_board()
    policy = Policy(random_rules(100, random.Random(0)))

    def wire_bytes(action):
        before = board.port.to_board.total_bytes + board.port.to_host.total_bytes
        action()
        return board.port.to_board.total_bytes + board.port.to_host.total_bytes - before

    assert 1000 < wire_bytes(lambda: board.push(policy)) < 3000
    assert 1000 < wire_bytes(lambda: Board(board.port).pull()) < 3000


def test_a_host_that_dies_in_a_push_leaves_the_old_policy(make_board):
    board = make_board()
    image = to_image(Policy(random_rules(40, random.Random(0))))
    board.channel.request("begin", len(image))
    board.channel.request("write", 0, rest=image[:100])
    again = Board(board.port)
    with pytest.raises(BoardError, match="checksum"):
        again.channel.request("commit", 1)
    assert again.pull() == again.pull(working=True) == load_policy("default")


def test_the_board_refuses_a_rule_that_would_leave_its_array(make_board):
    board = make_board()
    body = bytearray(to_image(Policy((Rule(0xABCD, 0xABCD, 0),)))[:-4])
    body[body.index(b"\xcd\xab\xcd\xab") + 7] = 200  # its action
    board.channel.request("begin", len(body) + 4)
    board.channel.request("write", 0, rest=bytes(body) + struct.pack("<I", zlib.crc32(body)))
    with pytest.raises(BoardError, match="out of range"):
        board.channel.request("commit", 1)


def test_no_well_framed_nonsense_crashes_the_firmware(make_board):
    board = make_board()
    board.port.circuit.lifted = True
    chance = random.Random(5)
    for sequence in range(600):
        command = chance.randrange(len(protocol.COMMANDS) + 2)
        payload = chance.choice([chance.randbytes, bytes])(chance.choice([0, 1, 2, 4, 17, 36, 90]))
        board.port.write(frames.encode(frames.TO_BOARD, sequence % 256, command, payload))
        reply = board.port.read(5) + board.port.read(0.02)
        assert reply.startswith(frames.TO_HOST), (command, payload, reply)
    assert Board(board.port).pull() == load_policy("default")


def test_what_a_board_has_learned_is_saved_before_a_push(make_board):
    board = make_board("lounge")
    untaught = replace(load_policy("default"), learning=Learning())
    board.push(untaught)
    board.drive(Order(seconds=20, learning=parts.LEARN_LCS, keep=True))
    learned = board.pull()
    saved = board.push(load_policy("reflex"))
    assert load_policy(saved) == learned != untaught
    assert saved.parent == backups.folder("virtual")


def test_verify_catches_one_changed_strength(make_board):
    board = make_board()
    policy = load_policy("default")
    rehearsal = Rehearsal(board, policy, Order(learning=parts.LEARN_LCS))
    assert compare(rehearsal, 500, lambda _: None).mismatches == 0

    *others, last = policy.rules
    changed = replace(policy, rules=(*others, last._replace(strength=last.strength + 1)))
    twin = Rehearsal(board, policy, Order(learning=parts.LEARN_LCS))
    Rehearsal(board, changed, Order(learning=parts.LEARN_LCS))
    parity = compare(twin, 500, lambda _: None)
    assert parity.mismatches > 0
    assert str([parts.RULES]) in parity.first_mismatch
