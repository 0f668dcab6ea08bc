"""Files that are either whole or absent."""

import json
import os
import re
import uuid
from pathlib import Path
from typing import Any, TypeAlias

from .errors import InputError

Json: TypeAlias = dict[str, Any]


def write_whole(path: Path, content: str | bytes) -> None:
    if isinstance(content, str):
        content = content.encode(errors="surrogateescape")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Jobs on different nodes may have the same process number.
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with scratch.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, value: Json) -> None:
    write_whole(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def read_json(path: Path) -> Json:
    try:
        value = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}") from error
    if not isinstance(value, dict):
        raise InputError(f"{path} does not hold a JSON object")
    return value


def slug(text: str) -> str:
    """What is left of a name when it must be harmless in a file name or a job's."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:40] or "unnamed"
