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
NAME = r"[A-Za-z0-9][\w.+-]{0,63}"
SETTLE_SECONDS = 8
WHEELS_LOCK = "nnship-wheels.lock"


@dataclass(frozen=True)
class PythonRuntime:
    """What makes a runtime importable."""

    components: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()


_NUMPY_1 = ("numpy", 'numpy<2; python_version < "3.13"')
RUNTIMES = {
    "litert": PythonRuntime(("delegate", "litert")),
    "tflite-runtime": PythonRuntime(("delegate",), ("tflite-runtime", *_NUMPY_1)),
    "pyarmnn": PythonRuntime(("pyarmnn",), _NUMPY_1),
    "onnxruntime": PythonRuntime((), ("onnxruntime",)),
    "none": PythonRuntime(),
}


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
    python: Path | None = None
    requirements: Path | None = None
    runtime: str = "litert"
    service: str = ""
    settle: int = SETTLE_SECONDS
    version: str = ""
    maintainer: str = ""

    @property
    def is_python(self) -> bool:
        return self.python is not None or self.requirements is not None

    @property
    def is_compiled(self) -> bool:
        """Whether it has a CMake project. Only one in Python can do without."""
        return not self.is_python or self.cmake != Path() or (self.source / "CMakeLists.txt").is_file()

    @property
    def components(self) -> tuple[str, ...]:
        return RUNTIMES[self.runtime].components if self.is_python else ()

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


def _code_folder(value: Any) -> Path:
    if ":" in str(found := path(value)):
        raise Invalid("a folder on PYTHONPATH cannot have a colon in its name")
    return _inner_path(value) if found.parts else found


def _option_value(value: Any) -> str:
    return ";".join(schema.listing(schema.prose)(value))


_version = schema.matching(r"\d([A-Za-z0-9.+~-]{0,98}[A-Za-z0-9])?", "a version such as 1.4.2")
FIELDS: dict[str, schema.Validator] = {
    "name": schema.matching(NAME, "a name of letters, digits, dots and dashes"),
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
    "python": _code_folder,
    "requirements": path,
    "runtime": schema.one_of(RUNTIMES, "runtime", {"ai-edge-litert": "litert"}),
    "service": _command,
    "settle": schema.integer(0, 3600),
    "version": lambda value: _version(schema.text(value).removeprefix("v")),
    "maintainer": schema.matching(r"[^<>\x00-\x1f]+ <[^<>\s]+>", "a name and an address, as in Ada <ada@example.com>"),
}
RECORD = schema.record(FIELDS, required=["health"])


def name_after(folder: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", folder.name).strip("-")[:64] or "application"
