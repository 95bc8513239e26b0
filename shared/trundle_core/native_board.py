"""What the core's decorators mean on MicroPython. It is deployed under the name `native`."""

from array import array

import micropython
from micropython import const

__all__ = ("const", "hot", "jit", "micropython", "ptr32", "words")

ptr32 = None


def jit(function: object) -> object:
    return function


hot = jit


def words(count: int) -> "array[int]":
    zeros = array("i", range(count))  # a range knows its length, so this allocates once
    for index in range(count):
        zeros[index] = 0
    return zeros
