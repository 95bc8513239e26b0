"""Reading users' files with one clear line for each fault, and writing ours whole or not at all."""

import io
import os
import re
import shutil
import tomllib
import unicodedata
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from trundle.errors import InputError
from trundle.spelling import suggestion, unknown
from trundle.toml_lines import Place, lines_of

MAX_TEXT_BYTES = 4_000_000

_MOST_FAULTS = 12  # in one message

Parsed = TypeVar("Parsed", bound=BaseModel)


class Table(BaseModel):
    """A TOML table that takes no key but its own."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True, extra="forbid")


def one_of(kind: str, words: Iterable[str]) -> AfterValidator:
    """Accepts these words in any letter case and spacing."""
    known = list(words)

    def check(word: str) -> str:
        plain = " ".join(word.lower().split())
        if plain not in known:
            raise ValueError(unknown(kind, word, known))
        return plain

    return AfterValidator(check)


def versions_up_to(newest: int) -> AfterValidator:
    def check(version: int) -> int:
        if not 1 <= version <= newest:
            raise ValueError(f"this Trundle reads up to {newest}, not {version}; upgrade Trundle")
        return version

    return AfterValidator(check)


Version = Annotated[int, versions_up_to(1)]


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn the operating system's refusals into one line that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except RuntimeError:  # how pathlib tells of it, before Python 3.13
        raise InputError(f"{path}: a loop of symbolic links") from None


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    with blaming(path), path.open("rb") as file:
        data = file.read(max_bytes + 1)  # a pipe or a device has no size to ask for
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes:,} bytes")
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_toml(path: Path, model: type[Parsed]) -> Parsed:
    return parse_toml(read_text(path), path, model)


def parse_toml(text: str, source: Path | str, model: type[Parsed]) -> Parsed:
    return validate(source, model, toml_table(text, source), text=text)


def toml_table(text: str, source: Path | str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid TOML: {error}{_culprit(text, error)}") from None


def _culprit(text: str, error: Exception) -> str:
    """Name the character at fault, if it is one that pasting brings along and the eye misses."""
    if not (at := re.search(r"line (\d+), column (\d+)", str(error))):
        return ""
    found = text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :][:1]
    if found == "`":
        return "; remove the ``` lines, which only mark out code on a page"
    if found.isascii():
        return ""
    name = unicodedata.name(found, "strange character").lower()
    return f"; there is a {name} there, so type that again"


def validate(
    source: Path | str,
    model: type[Parsed],
    data: object,
    other_faults: Iterable[tuple[Place, str]] = (),
    text: str = "",
) -> Parsed:
    """Raises an InputError that lists all that is wrong, with any faults found beforehand.

    Given the TOML `text`, it names their lines.
    """
    faults = list(other_faults)
    try:
        parsed = model.model_validate(data)
        if not faults:
            return parsed
    except ValidationError as error:
        faults = _faults(model, error) + faults
    listed, more = faults[:_MOST_FAULTS], len(faults) - _MOST_FAULTS
    lines = lines_of(text, [place for place, _ in listed])
    told = [
        ": ".join(filter(None, [_dotted(place), cause]))
        + (f" (line {lines[place]})" if place in lines else "")
        for place, cause in listed
    ]
    raise InputError(f"{source}: {' | '.join(told + [f'and {more} more'] * (more > 0))}")


def _faults(model: type[BaseModel], error: ValidationError) -> list[tuple[Place, str]]:
    causes: dict[Place, str] = {}
    misspelt = set()
    for each in error.errors():
        place, cause = each["loc"], each["msg"].removeprefix("Value error, ")
        if place == ("version",) and each["type"] == "value_error":
            return [(place, cause)]  # the rest may be right for that version
        if each["type"] == "extra_forbidden":
            keys = _table_at(model, place[:-1]).model_fields
            cause = unknown("key", str(place[-1]), keys)
            misspelt.add((*place[:-1], suggestion(str(place[-1]), keys)))
        causes[place] = {"missing": "missing", "model_type": "should be a table of keys"}.get(
            each["type"], cause[0].lower() + cause[1:] if cause.startswith("Input") else cause
        )
    return [
        (place, cause)
        for place, cause in causes.items()
        if not (cause == "missing" and place in misspelt)
    ]


def _dotted(place: Place) -> str:
    parts = (f" #{part + 1}" if isinstance(part, int) else f".{part[:60]}" for part in place)
    return "".join(parts).removesuffix(".[key]")[1:]


def _table_at(model: type[BaseModel], place: Place) -> type[BaseModel]:
    """Parts of `place` that are no fields are places in a list or a mapping."""
    for part in place:
        field = model.model_fields.get(str(part))
        inner = [field.annotation] if field else []
        for annotation in inner:
            if isinstance(annotation, type) and issubclass(annotation, BaseModel):
                model = annotation
            inner += get_args(annotation)
    return model


def write(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, making its folder if need be."""
    with blaming(path):
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
