"""Typed access to a TOML table, with errors that name the key and its valid values."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Kind(Generic[T]):
    """The values that a key may have."""

    description: str
    accepts: Callable[[Any], bool]


def _is_count(value: object) -> bool:
    return type(value) is int and 1 <= value < 2**40


COUNT = Kind[int]("a whole number from 1 up", _is_count)
AMOUNT = Kind[float](
    "a number above 0", lambda value: type(value) in (int, float) and 0 < value < math.inf
)
FLAG = Kind[bool]("true or false", lambda value: isinstance(value, bool))
TEXT = Kind[str](
    "text", lambda value: isinstance(value, str) and value.strip() != "" and "\0" not in value
)
LINE = Kind[str](
    "one line of text",
    lambda value: TEXT.accepts(value) and not re.search(r"[\x00-\x1f\x7f-\x9f]", value),
)
TABLE = Kind[dict[str, Any]]("a table", lambda value: isinstance(value, dict))


def one_of(choices: Iterable[T]) -> Kind[T]:
    valid = list(choices)
    return Kind(
        "one of " + ", ".join(map(json.dumps, valid)),
        lambda value: any(type(value) is type(choice) and value == choice for choice in valid),
    )


class Table:
    def __init__(self, values: dict[str, Any], where: str) -> None:
        self._values = values
        self.where = where

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {message}")

    def allow(self, *keys: str) -> None:
        for key in self._values:
            if key not in keys:
                raise self.error(f"unknown key {key!r}; the keys are {', '.join(keys)}")

    def one(self, key: str, kind: Kind[T], default: T | None = None) -> T:
        """Without a default the key is required."""
        if key in self._values:
            return self._checked(key, kind, self._values[key])
        if default is None:
            raise self.error(f"'{key}' is missing; it takes {kind.description}")
        return default

    def many(self, key: str, kind: Kind[T], default: Sequence[T] | None = None) -> list[T]:
        """A single value stands for a list of one. A list may be empty only if its default is."""
        values = self._values.get(key, default if default is None else list(default))
        if values is None or (values == [] and default != []):
            raise self.error(f"'{key}' needs at least one value, each {kind.description}")
        values = values if isinstance(values, list) else [values]
        return [self._checked(key, kind, value) for value in values]

    def table(self, key: str, *keys: str) -> "Table":
        inner = Table(self.one(key, TABLE, {}), f"{self.where}, [{key}]")
        inner.allow(*keys)
        return inner

    def _checked(self, key: str, kind: Kind[T], value: T) -> T:
        if not kind.accepts(value):
            shown = json.dumps(value, default=str)
            raise self.error(f"'{key}' takes {kind.description}, not {shown}")
        return value
