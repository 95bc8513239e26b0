"""The board's half of a deploy, which mpremote runs on MicroPython."""

import binascii
import hashlib
import io
import json
import os
import sys

import deflate
import machine

_DIRECTORY = 0x4000
_CHUNK_BYTES = 768  # a multiple of 3, so that pieces of base64 join up


def walk(folder: str) -> "list[str]":
    paths = []
    for entry in os.ilistdir(folder or "/"):
        path = folder + "/" + entry[0]
        paths += walk(path) if entry[1] == _DIRECTORY else [path]
    return paths


def fingerprint(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return binascii.hexlify(digest.digest()[:8]).decode()


def survey(folders: "list[str]", wanted: "list[str]", everything: bool) -> None:
    """Print a line of facts, and then each file that is wanted or lies among the firmware's."""
    top = ["/" + name for name in os.listdir("/")]
    paths = [path for folder in folders if folder in top for path in walk(folder)]
    paths = walk("") if everything else paths + [path for path in wanted if path in top]
    facts = {
        "version": list(sys.implementation.version[:3]),
        "mpy": getattr(sys.implementation, "_mpy", 0),
        "machine": getattr(sys.implementation, "_machine", sys.platform),
        "id": binascii.hexlify(machine.unique_id()).decode(),
        "fingerprints": {path: fingerprint(path) for path in paths},
    }
    print("\nfacts", json.dumps(facts))
    for path in paths:
        packaged = "/trundle_core/" in path or "/trundle_board/" in path
        if not path.endswith(".mpy") if packaged else everything or path in wanted:
            print("file", binascii.hexlify(path.encode()).decode(), end=" ")
            with open(path, "rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    print(binascii.b2a_base64(chunk).decode().strip(), end="")
            print()


def prepare(folders: "list[str]", stale: "list[str]", copies: "dict[str, str]") -> None:
    for folder in folders:
        parent, name = folder.rsplit("/", 1)
        if name not in os.listdir(parent or "/"):
            os.mkdir(folder)
    for path in stale:
        os.remove(path)
    for target, source in copies.items():
        with open(source, "rb") as old, open(target, "wb") as new:
            while chunk := old.read(_CHUNK_BYTES):
                new.write(chunk)


def put(path: str, mode: str, packed: bytes) -> None:
    with open(path, mode) as file:
        file.write(deflate.DeflateIO(io.BytesIO(binascii.a2b_base64(packed))).read())


def commit(fingerprints: "dict[str, str]", starters: "list[str]") -> None:
    """Check every file, then switch over. Until main.py is replaced, the old firmware boots."""
    for path, expected in fingerprints.items():
        if fingerprint(path) != expected:
            raise OSError(path + " arrived damaged")
    for path in starters:
        os.rename(path + ".trundle", path)
