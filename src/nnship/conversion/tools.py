"""onnx2tf and ai-edge-quantizer, in an environment of their own: they need another LiteRT and Python than ours."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nnship.cache import Area, cached_folder
from nnship.conversion.worker import MADE
from nnship.debian.mirror import without_passwords
from nnship.devices.device import describe_signal
from nnship.engines import conda
from nnship.errors import BuildError, CheckError, disk_full
from nnship.fetch.pip_output import pip_cause
from nnship.files import sha256_file
from nnship.progress import Progress

LOCK = Path(__file__).with_name("requirements.lock")
WORKER = Path(__file__).with_name("worker.py")
_PYTHON = "3.12"


class ConversionError(CheckError):
    """A tool failed, or what it made is wrong."""


def run_tool(name: str, words: Sequence[str], folder: Path, seconds: int, hint: str, progress: Progress) -> bytes:
    """Runs a job of the worker on the files in `folder`, and returns the model that it made."""
    command = [_python(progress), "-I", "-S", str(WORKER), str(_packages(progress)), *words]
    log = Area.LOGS.path(f"{name}.log")
    log.parent.mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        code = process.wait(seconds)
    except subprocess.TimeoutExpired:
        raise ConversionError(f"{name} did not finish in {seconds} s", f"raise --timeout, or {hint}") from None
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    if code == 0 and (folder / MADE).is_file():
        return (folder / MADE).read_bytes()
    said = (folder / "log").replace(log).read_text(errors="replace")
    if "No space left" in said:
        raise disk_full(folder)
    cause = f"it died of {describe_signal(-code)}" if code < 0 else _last_words(said) or "it made no model"
    raise ConversionError(f"{name} failed: {cause} (its log is {log})", hint)


def _last_words(log: str) -> str:
    """The exception that ended the process, or else its last line."""
    traceback = log.rpartition("Traceback (most recent call last):")[2] if "Traceback" in log else ""
    unindented = [line for line in traceback.splitlines() if line[:1].strip()]
    return " ".join(unindented or log.strip().splitlines()[-1:])[:300]


def _python(progress: Progress) -> str:
    if "{}.{}".format(*sys.version_info) == _PYTHON:
        return sys.executable
    home = Area.CONVERTERS.path(f"python-{_PYTHON}")

    def install(folder: Path) -> None:
        with progress.step(f"Installing Python {_PYTHON} for the converters"):
            conda.install([f"python {_PYTHON}.* *cpython"], folder, home)

    return str(cached_folder(home, install, progress) / "bin/python")


def _packages(progress: Progress) -> Path:
    def install(folder: Path) -> None:
        pip = [sys.executable, "-m", "pip", "install", "--no-input", "--disable-pip-version-check", "--no-compile"]
        pinned = ["--require-hashes", "--no-deps", "--only-binary", ":all:", "--requirement", str(LOCK)]
        # pip stays in our own Python, since an older pip, such as Debian 12's, cannot run in the converters'.
        command = [*pip, *pinned, "--python-version", _PYTHON, "--ignore-requires-python", "--target", str(folder)]
        total, fetched, printed = LOCK.read_text().count("=="), 0, ""
        with (
            progress.step("Installing onnx2tf and ai-edge-quantizer, about 450 MB, which happens once"),
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process,
        ):
            for line in process.stdout or ():
                fetched += line.startswith(("Collecting", "Processing"))
                printed += line
                progress.count("packages", fetched, total + 1)  # unpacking them is the last step
        if process.returncode:
            raise BuildError(
                f"pip could not install the converters: {pip_cause(without_passwords(printed))}",
                f"check pip and its network settings, or put the wheels of {LOCK} in a folder, "
                "and name it with PIP_FIND_LINKS",
            )

    return cached_folder(Area.CONVERTERS.path(f"packages-{sha256_file(LOCK)[:12]}"), install, progress)
