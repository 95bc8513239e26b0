"""The board's flash: a folder, or littlefs in an image file. Writing freezes the chip."""

import os

import bus
import chip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

vfs: "Any" = __import__("vfs")  # the Unix port's, which the ESP32's stubs do not describe

_BLOCK_BYTES = 4096
_BLOCK_WRITE_US = 80000
_DIRECTORY = 0x4000
_BLOCK_COUNT, _BLOCK_SIZE, _ERASE = 4, 5, 6  # requests to a block device


class Folder:
    def __init__(self, path: str) -> None:
        self._root, self._files = path + "/", vfs.VfsPosix(path)

    def __getattr__(self, name: str) -> "Any":
        if name in ("mkdir", "remove", "rmdir"):
            chip.exchange(bus.FLASH, _BLOCK_WRITE_US)
        return getattr(self._files, name)

    def rename(self, old: str, new: str) -> None:
        chip.exchange(bus.FLASH, _BLOCK_WRITE_US)
        # In some releases, a VfsPosix with a root garbles the first of two paths.
        vfs.VfsPosix().rename(self._root + old, self._root + new)

    def open(self, path: str, mode: str) -> "Any":
        if "r" not in mode:
            chip.exchange(bus.FLASH, _BLOCK_WRITE_US)
        return self._files.open(path, mode)


class Blocks:
    """Each change is made in two halves, so that power can fail before it or in the middle."""

    def __init__(self, path: str) -> None:
        self._count = os.stat(path)[6] // _BLOCK_BYTES
        self._file = open(path, "r+b")  # noqa: SIM115

    def readblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        self._file.seek(block * _BLOCK_BYTES + offset)
        self._file.readinto(buffer)

    def writeblocks(self, block: int, data: bytes, offset: int = 0) -> None:
        self._file.seek(block * _BLOCK_BYTES + offset)
        for half in (data[: len(data) // 2], data[len(data) // 2 :]):
            chip.exchange(bus.FLASH, _BLOCK_WRITE_US * len(half) // _BLOCK_BYTES // 2)
            self._file.write(half)

    def ioctl(self, request: int, block: int) -> int:
        if request == _ERASE:
            self.writeblocks(block, b"\xff" * _BLOCK_BYTES)
        return {_BLOCK_COUNT: self._count, _BLOCK_SIZE: _BLOCK_BYTES}.get(request, 0)


def mount(path: str) -> None:
    """In place of the host's files, which the board then cannot reach."""
    if os.stat(path)[0] & _DIRECTORY:
        files: Any = Folder(path)
    else:
        blocks = Blocks(path)
        try:
            files = vfs.VfsLfs2(blocks, mtime=False)
        except OSError:
            vfs.VfsLfs2.mkfs(blocks)  # as the ESP32 port does with blank flash
            files = vfs.VfsLfs2(blocks, mtime=False)
    vfs.umount("/")
    vfs.mount(files, "/")
    os.chdir("/")  # or a relative path would lead out of a folder
