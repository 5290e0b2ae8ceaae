"""The settings under `application` in nnship.yaml."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voluptuous import Invalid

from nnship.config import schema
from nnship.paths import expanded

BUILTIN = "builtin"  # in `models`: nnship's own small model, in float32 and int8
BUILD_TYPES = ("Release", "MinSizeRel", "RelWithDebInfo", "Debug")


@dataclass(frozen=True)
class Application:
    folder: Path  # of nnship.yaml; the paths below are relative to it
    name: str
    health: str
    cmake: Path = Path()
    build_type: str = BUILD_TYPES[0]
    options: Mapping[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()
    provided: tuple[str, ...] = ()
    models: tuple[Path, ...] = ()
    files: tuple[Path, ...] = ()
    restart: str = ""
    timeout: int = 300
    convert: bool = False  # its .onnx models are shipped as .tflite
    model_settings: tuple[Mapping[str, Any], ...] = ()  # the project's `models`

    @property
    def source(self) -> Path:
        folder = (self.folder / self.cmake).resolve()
        return folder.parent if folder.name == "CMakeLists.txt" else folder


def path(value: Any) -> Path:
    return expanded(schema.text(value).replace("\\", "/"))


def _command(value: Any) -> str:
    """Validates a command: a line of shell, or a list of words."""
    if value == []:
        raise Invalid("needs a value")
    command = shlex.join(schema.listing(schema.prose)(value)) if isinstance(value, list) else schema.text(value)
    if "\0" in command:
        raise Invalid("a command cannot hold a NUL character")
    return command


def _inner_path(value: Any) -> Path:
    if (found := path(value)).is_absolute() or ".." in found.parts or not found.parts:
        raise Invalid(f"expected a file or folder below the one that holds nnship.yaml, not '{value[:80]}'")
    return found


def _option_value(value: Any) -> str:
    return ";".join(schema.listing(schema.prose)(value))


FIELDS: dict[str, schema.Validator] = {
    "name": schema.matching(r"[A-Za-z0-9][\w.+-]{0,63}", "a name of letters, digits, dots and dashes"),
    "cmake": path,
    "build_type": schema.one_of(BUILD_TYPES, "build type"),
    "options": schema.mapping(schema.matching(r"[A-Za-z_][\w.+-]*(:[A-Z]+)?", "a CMake variable"), _option_value),
    "packages": schema.listing(schema.matching(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+]", "a Debian package"), split=True),
    "provided": schema.listing(schema.matching(r"[\w+.-]+", "a library such as libz.so.1"), split=True),
    "models": schema.listing(path),
    "convert": schema.boolean,
    "files": schema.listing(_inner_path),
    "health": _command,
    "restart": _command,
    "timeout": schema.integer(1, 86_400),
}
RECORD = schema.record(FIELDS, required=["health"])


def name_after(folder: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", folder.name).strip("-")[:64] or "application"
