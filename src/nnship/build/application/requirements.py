"""An application's Python requirements, and pip's choice of wheels for them on a board."""

import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote

from nnship import versions
from nnship.boards.profile import Profile
from nnship.config.text_files import read_text_file
from nnship.debian.mirror import without_passwords
from nnship.errors import BuildError, InputError
from nnship.fetch import gathered
from nnship.fetch.pip_output import pip_cause
from nnship.files import digest, sha256_file, temporary_directory

_MOST_BYTES = 10_000_000
_NAMES_A_FILE = re.compile(r"(-r|--requirement|-c|--constraint|-f|--find-links)[ =]*([^ ].*)")
_OWN_WHEEL = (
    "choose a version that has one; or make one with `pip wheel` on such a board, put it in a folder, "
    "and add `--find-links FOLDER` to the requirements"
)
# pip's --platform and --python-version choose the files, but it judges markers such as `platform_machine` by this host.
_PIP_AS_THE_BOARD = """import platform, runpy, sys
machine, version = sys.argv.pop(1), sys.argv.pop(1)
platform.machine, platform.python_version = lambda: machine, lambda: version
platform.python_version_tuple = lambda: tuple(version.split("."))
runpy.run_module("pip", run_name="__main__")"""


class Unresolved(InputError):
    """No set of wheels meets the requirements."""


@dataclass
class Requirements:
    """A requirements file with those that it includes. Paths in the lines are absolute."""

    lines: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    described: list[str] = field(default_factory=list)  # the same in every checkout

    @property
    def key(self) -> str:
        return digest(sorted(self.described))

    @property
    def is_empty(self) -> bool:
        return all(line.startswith("-") and not line.startswith(("-r", "--requirement")) for line in self.lines)

    def pinned_to(self, wheels: Mapping[str, str]) -> "Requirements":
        """Requirements for exactly those files, by name and SHA-256, from the places that these name."""
        places = [line for line in self.lines if line.startswith("--") and not line.startswith("--requirement")]
        direct = (re.search(r"^/.*\.whl|\w+://\S+\.whl", line) for line in self.lines if line[0] != "-")
        places += [f"--find-links {quote(found[0])}" for found in direct if found]
        pins = [f"{'=='.join(name_and_version(file))} --hash=sha256:{sha256}" for file, sha256 in wheels.items()]
        return Requirements([*places, *(line for line in self.lines if line.startswith("-i")), *pins])


def name_and_version(wheel_file: str) -> tuple[str, str]:
    name, version = wheel_file.split("-")[:2]
    return re.sub(r"[_.]+", "-", name).lower(), version


def read_requirements(path: Path | None, more: Sequence[str] = ()) -> Requirements:
    """Reads a file in pip's format, or the dependencies in a pyproject.toml, and adds `more`."""
    found = Requirements(list(more), [], list(more))
    if path:
        _read_into(found, found.lines, path, ())
    return found


def download(requirements: Requirements, board: Profile, folder: Path, options: Sequence[str] = ()) -> list[Path]:
    """Fills `folder` with wheels for the board. pip's own settings for mirrors and proxies hold."""
    machine = board.abi.spec.machine
    minors = range(versions.parts(board.glibc)[1], 4, -1)
    platforms = [
        *(f"manylinux_2_{minor}_{machine}" for minor in minors),
        f"manylinux2014_{machine}",
        f"linux_{machine}",
    ]
    argv = [sys.executable, "-P", "-c", _PIP_AS_THE_BOARD, machine, f"{board.python}.0", "download", *options]
    argv += ["--no-input", "--disable-pip-version-check", "--progress-bar=off", "--only-binary=:all:"]
    argv += ["--implementation=cp", f"--python-version={board.python}", *(f"--platform={each}" for each in platforms)]
    if local := gathered.part(gathered.WHEELS):
        argv += ["--no-index", f"--find-links={local}"]
    with temporary_directory() as temporary:
        for option, lines in (("requirement", requirements.lines), ("constraint", requirements.constraints)):
            # With a BOM, pip reads UTF-8 in any locale.
            (file := Path(temporary, f"{option}s")).write_text("\n".join(lines), encoding="utf-8-sig")
            argv.append(f"--{option}={file}")
        done = subprocess.run(
            [*argv, f"--dest={folder}"], stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    if done.returncode:
        raise _failure(without_passwords(done.stdout + done.stderr).replace(f"{temporary}/", ""), board)
    return sorted(folder.glob("*.whl"))


def _failure(said: str, board: Profile) -> InputError | BuildError:
    target = f"{board.name} (Python {board.python}, {board.abi.spec.machine}, glibc {board.glibc})"
    if "DO NOT MATCH THE HASHES" in said:
        details = re.findall(r"^ +(\S+==.*:|Expected .*|Got .*)$", said, re.M)[:6]
        return BuildError(
            "\n  ".join(["a wheel is not the file that was locked:", *details]),
            "if you replaced it, take this board out of nnship-wheels.lock; if not, distrust that index",
        )
    if trouble := re.findall(r"Retrying .* after connection broken by (.*)|(HTTP error \d+.*|No space left.*)", said):
        cause = "".join(trouble[-1])[:300]
        return BuildError(f"pip could not fetch the wheels: {cause}", "check the network, the disk and pip's settings")
    if lacking := re.search(r"satisfies the requirement (.*?) \(from versions: (.*)\)", said):
        offered = "" if lacking[2] == "none" else f"; there are wheels of {', '.join(lacking[2].split(', ')[-5:])}"
        return Unresolved(f"{lacking[1]} has no wheel for {target}{offered}", f"check its name; {_OWN_WHEEL}")
    if conflict := re.search(r"The conflict is caused by:\n(.*?)\n+To fix this", said, re.S):
        causes = [line.strip() for line in conflict[1].splitlines() if line.strip()]
        causes = causes if len(causes) <= 12 else [*causes[:4], "...", *causes[-7:]]
        heading = f"no set of wheels for {target} meets these requirements:"
        return Unresolved("\n  ".join([heading, *causes]), f"loosen them; if one of them has no wheel, {_OWN_WHEEL}")
    cause = pip_cause(said)
    return Unresolved(f"pip could not choose wheels for {target}: {cause}", "correct `application.requirements`")


def _read_into(found: Requirements, lines: list[str], path: Path, including: tuple[Path, ...]) -> None:
    if path.resolve() in including:
        raise InputError(f"{path} includes itself", "take that -r or -c out")
    for number, line in _lines_of(path):
        option, place = named.groups() if (named := _NAMES_A_FILE.fullmatch(line)) else ("", line)
        local = (path.parent / place.strip("\"'").replace("\\", "/")).absolute()
        if option in ("-f", "--find-links"):
            found.described.append(line)
            lines.append(f"--find-links {place if '://' in place else quote(str(local))}")
        elif option and "://" not in place:
            into = lines if option in ("-r", "--requirement") else found.constraints
            _read_into(found, into, local, (*including, path.resolve()))
        elif line.endswith(".whl") and "://" not in line:
            if not local.is_file():
                raise InputError(f"{path}:{number}: there is no file {local}", "correct that line")
            found.described.append(f"{line} {sha256_file(local)}")
            lines.append(str(local))
        elif re.match(r"-e|--editable|[./]|[^-].*(://(?!\S+\.whl)|\.(tar\.gz|zip)$)", line):
            raise InputError(
                f"{path}:{number}: '{without_passwords(line)[:200]}' is source, and only wheels can be shipped",
                "put pure Python in `application.python`; or make a wheel with `pip wheel`, and name that file here",
            )
        else:
            found.described.append(line if lines is found.lines else f"constraint {line}")
            lines.append(line)


def _lines_of(path: Path) -> Iterator[tuple[int, str]]:
    text = read_text_file(path, _MOST_BYTES)
    if path.suffix == ".toml":
        try:
            yield from ((1, str(line)) for line in tomllib.loads(text)["project"].get("dependencies", ()))
        except (ValueError, KeyError) as error:
            raise InputError(f"{path} has no [project] that can be read: {error}", "name a requirements.txt") from None
        return
    pending = ""
    for number, line in enumerate([*text.split("\n"), ""], 1):
        pending += re.sub(r"(^|\s)#.*", "", line).strip()
        if pending.endswith("\\"):
            pending = f"{pending[:-1].rstrip()} "
        elif pending:
            yield number, pending.strip()
            pending = ""
