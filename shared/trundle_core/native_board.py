"""All of `native` that a board needs. It is deployed under that name."""

from array import array


def words(count: int) -> array[int]:
    zeros = array("i", range(count))  # a range knows its length, so this allocates once
    for index in range(count):
        zeros[index] = 0
    return zeros


octets = bytearray
