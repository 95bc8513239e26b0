import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trundle.policy import load_policy
from trundle.policy.brain import from_image, to_image
from trundle_core import frames

byte = st.integers(0, 255)
payloads = st.binary(max_size=frames.MAX_PAYLOAD)
IMAGE = to_image(load_policy("default"))


def parse(stream):
    splitter = frames.Splitter()
    lines = filter(None, map(splitter.feed, stream))
    return list(filter(None, (frames.decode(frames.TO_BOARD, line) for line in lines)))


@given(st.binary(max_size=600), byte, byte, payloads)
def test_a_frame_is_found_after_any_noise(noise, sequence, command, payload):
    frame = frames.encode(frames.TO_BOARD, sequence, command, payload)
    assert parse(noise + frame) == [(sequence, command, payload)]


@given(st.lists(st.sampled_from([b"#", b">", b"\n", b"=", b"AAAA", b"A", b"\xff", b"\r"])))
def test_frame_like_noise_is_no_frame(pieces):
    assert parse(b"".join(pieces)) == []


@given(payloads, st.data())
def test_damage_never_changes_what_a_frame_says(payload, data):
    frame = bytearray(frames.encode(frames.TO_BOARD, 1, 2, payload))
    at = data.draw(st.integers(0, len(frame) - 1))
    frame[at : at + data.draw(st.integers(0, 3))] = data.draw(st.binary(max_size=3))
    assert parse(frame) in ([], [(1, 2, payload)])


def test_the_longest_frame_fits_the_boards_buffer():
    frame = frames.encode(frames.TO_BOARD, 0, 0, bytes(frames.MAX_PAYLOAD))
    assert len(frame) <= frames.MAX_LINE <= 259
    assert parse(frame) == [(0, 0, bytes(frames.MAX_PAYLOAD))]


def test_the_board_ignores_frames_meant_for_the_host():
    assert parse(frames.encode(frames.TO_HOST, 0, 0, b"")) == []


@given(st.integers(0, len(IMAGE) - 1), st.integers(1, 255))
def test_a_damaged_image_is_refused(at, flip):
    damaged = bytearray(IMAGE)
    damaged[at] ^= flip
    with pytest.raises(ValueError, match="policy"):
        from_image(bytes(damaged))
    with pytest.raises(ValueError, match="policy"):
        from_image(IMAGE[:at])


@given(st.integers(5, len(IMAGE) - 5), byte)
def test_an_image_with_a_right_checksum_is_refused_or_is_a_sound_policy(at, value):
    body = bytearray(IMAGE[:-4])
    body[at] = value
    image = bytes(body) + struct.pack("<I", zlib.crc32(body))
    try:
        policy = from_image(image)
    except ValueError:
        return
    assert from_image(to_image(policy)) == policy
