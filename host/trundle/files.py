"""Reading users' files with one clear line for each fault, and writing ours whole or not at all."""

import difflib
import os
import tomllib
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from trundle.errors import InputError

MAX_TEXT_BYTES = 4_000_000

Parsed = TypeVar("Parsed", bound=BaseModel)


def unknown(kind: str, word: str, known: Iterable[str]) -> str:
    """A message for a misspelt word, with the nearest right one."""
    choices = list(known)
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else "use one of " + ", ".join(choices)
    return f"unknown {kind} {word[:60]!r}; {hint}"


class Table(BaseModel):
    """A TOML table that takes no key but its own."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return data


def one_of(kind: str, words: Iterable[str]) -> AfterValidator:
    """Accepts these words in any letter case and spacing."""
    known = list(words)

    def check(word: str) -> str:
        plain = " ".join(word.lower().split())
        if plain not in known:
            raise ValueError(unknown(kind, word, known))
        return plain

    return AfterValidator(check)


def _first_version(version: int) -> int:
    if version != 1:
        raise ValueError(f"this Trundle reads version 1, not {version}; upgrade Trundle")
    return version


Version = Annotated[int, AfterValidator(_first_version)]


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn the operating system's refusals into one line that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    with blaming(path):
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes:,} bytes")
        try:
            return path.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_toml(path: Path, model: type[Parsed]) -> Parsed:
    return parse_toml(read_text(path), path, model)


def parse_toml(text: str, source: Path | str, model: type[Parsed]) -> Parsed:
    try:
        return validate(source, model, tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid TOML: {error}") from None


def validate(source: Path | str, model: type[Parsed], data: object) -> Parsed:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(
            f" #{part + 1}" if isinstance(part, int) else f".{part}" for part in first["loc"]
        )
        cause = first["msg"].removeprefix("Value error, ")
        cause = {"missing": "missing", "model_type": "should be a table of keys"}.get(
            first["type"], cause[0].lower() + cause[1:] if cause.startswith("Input") else cause
        )
        raise InputError(": ".join(filter(None, [str(source), place[1:], cause]))) from None


def check_writable(path: Path) -> None:
    """Refuse now an output that could not be written after the work is done."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot write in {folder}")


def write(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, making its folder if need be."""
    with blaming(path):
        target = path.resolve()
        if target.exists() and not target.is_file() and not target.is_dir():
            raise InputError(f"{path}: not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
