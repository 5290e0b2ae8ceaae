"""Compiles units through an engine: in batches, cached, and with a fallback to single files."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nnship import paths
from nnship.build.compile import diagnose
from nnship.build.compile.batches import Batch, group, matches, singles
from nnship.build.compile.ninja_file import step_seconds, write_ninja_file
from nnship.build.compile.object_cache import ObjectCache
from nnship.build.compile.prelude import Prelude, is_safe_with, with_preludes
from nnship.build.compile.units import Unit
from nnship.cache import Area
from nnship.engines.engine import Command, Engine, Finished, OnLine
from nnship.errors import BuildError, disk_full

EVERYTHING = ("*",)
_STATUS = "nnship-done "
_LIGHT_LEVEL = "-O1"  # takes under half the time of -O3
_CCACHE = {
    "CCACHE_DEPEND": "1",  # a miss then costs no extra preprocessor run
    "CCACHE_NOHASHDIR": "1",
    "CCACHE_COMPILERCHECK": "%compiler% --version",
    "CCACHE_SLOPPINESS": "include_file_mtime,include_file_ctime",
    "CCACHE_MAXSIZE": "5G",
}


@dataclass
class Tally:
    """What a driver has done so far."""

    files: int = 0
    files_done: int = 0
    weight: int = 0
    weight_done: int = 0
    compiled: int = 0  # compiler runs that the cache could not answer
    fallbacks: int = 0
    cpu_seconds: float = 0
    critical_seconds: float = 0  # of those, the ones that no number of cores could share
    fetched: int = 0  # objects from the shared cache


@dataclass
class Driver:
    """Runs a recipe's commands, compiles and links in one build folder."""

    engine: Engine
    root: Path  # the writable build folder
    readable: Sequence[Path] = ()
    compiler_flags: Sequence[str] = ()
    linker_flags: Sequence[str] = ()
    jobs: int = 1
    batch: bool = True
    log: OnLine = lambda line: None
    note: OnLine = lambda text: None
    counted: Callable[[Tally], None] = lambda tally: None
    tally: Tally = field(default_factory=Tally)
    object_cache: ObjectCache | None = None
    _light_objects: set[str] = field(default_factory=set, init=False)

    def run(self, argv: Sequence[str], folder: Path | None = None, log_output: bool = True) -> list[str]:
        finished = self._run(argv, folder or self.root, self.log if log_output else None)
        self.tally.critical_seconds += finished.cpu_seconds
        if finished.code:
            self.log("" if log_output else finished.output)
            raise _failure(finished.lines)
        return finished.lines

    def compile(
        self, units: Sequence[Unit], folder: Path, apart: Sequence[Sequence[str]] = (), light: Sequence[str] = ()
    ) -> list[str]:
        """Compiles the units and returns their objects. A batch leaves one, under its first member's name.

        Each entry of `apart` has patterns for files that may share a batch only with each other.
        `light` has patterns for the files in which no inference spends its time. They are optimised less.
        """
        lighter = {unit.object for unit in units if matches(unit, light) and self._level_is_ours()}
        self._light_objects |= lighter
        units = [self._prepared(unit, folder, unit.object in lighter) for unit in units]
        pending = group(units, folder, apart) if self.batch else singles(units, folder)
        pending, preludes = with_preludes(pending) if is_safe_with(self.engine.toolchain, units) else (pending, {})
        self.tally.files += len(units)
        self.tally.weight += sum(batch.weight for batch in pending)
        objects: set[str] = set()
        while pending:
            done, failed = self._attempt(pending, preludes, folder)
            objects |= done
            pending = [
                retry
                for batch in pending
                if batch.object not in done
                for retry in (self._after_failure(batch, failed, folder) if batch.object in failed else [batch])
            ]
            if self.jobs > 1 and any(map(diagnose.was_killed, failed.values())):
                self.jobs //= 2
                self.note(f"A compiler was killed, most likely for want of memory; going on with {self.jobs} at once")
        # SCons lists its files in a different order each time, which would reach the linked bytes.
        return sorted(objects)

    def link(self, commands: Sequence[Sequence[str]], folder: Path, objects: Sequence[str]) -> None:
        """Runs the archive and link commands, without the objects that batching merged into others."""
        existing, compiler = set(objects), self.engine.toolchain.tool("g++")
        lines = []
        for command in commands:
            words = [word for word in command if not word.endswith(".o") or word in existing]
            # Of an inline function's copies the linker keeps the first, which must be a fully optimised one.
            ordered = iter(sorted((word for word in words if word in existing), key=self._light_objects.__contains__))
            words = [next(ordered) if word in existing else word for word in words]
            extra = self.linker_flags if os.path.basename(words[0]) == compiler else ()
            lines.append(shlex.join([*words, *extra]))
        (folder / "link.sh").write_text("\n".join(lines) + "\n")
        self.run(["sh", "-e", "link.sh"], folder)

    def _level_is_ours(self) -> bool:
        """Whether we may lower the -O level. A debug build's, or one from the profile, holds for every file."""
        return [flag for flag in self.compiler_flags if flag.startswith("-O")] in (["-O2"], ["-O3"])

    def _prepared(self, unit: Unit, folder: Path, light: bool) -> Unit:
        """The unit with its flags and relative paths, so that ccache answers anywhere and no path is compiled in."""

        def relative(word: str) -> str:
            return word.replace(str(self.root), os.path.relpath(self.root, folder))

        level = [_LIGHT_LEVEL] if light else []
        flags = (*self.compiler_flags, *level, f"-fdebug-prefix-map={folder}=.")
        return replace(unit, source=relative(unit.source), command=(*map(relative, unit.command), *flags))

    def _attempt(
        self, batches: list[Batch], preludes: dict[str, Prelude], folder: Path
    ) -> tuple[set[str], dict[str, list[str]]]:
        """Runs Ninja once. Returns the objects made, and the output of each compile that failed."""
        by_object = {batch.object: batch for batch in batches}
        ninja = write_ninja_file(batches, preludes, folder)
        done: set[str] = set()
        outputs: dict[str, list[str]] = {}
        latest = ""

        def read(line: str) -> None:
            nonlocal latest
            self.log(line)
            # At once, since Ninja would go on through every other batch.
            if diagnose.disk_was_full([line]) or (line.startswith("FAILED: ") and diagnose.is_nearly_full(folder)):
                raise disk_full(paths.cache())
            if line.startswith(_STATUS):
                latest = line.removeprefix(_STATUS)
                if latest in by_object:
                    done.add(latest)
                    self._count(by_object[latest], 1)
            elif line.startswith("FAILED: ") and latest in done:
                done.remove(latest)
                outputs[latest] = []
                self._count(by_object[latest], -1)
            elif latest in outputs and not line.startswith("ccache "):
                outputs[latest].append(line)

        self.counted(self.tally)
        # A failed batch is tried again as single files, but a failed single file is final.
        failures_allowed = "0" if any(batch.text for batch in batches) else "1"
        finished = self._run([*ninja, "-j", str(self.jobs), "-k", failures_allowed], folder, read, self.object_cache)
        self._read_ccache_log()
        self._read_ninja_log(preludes, folder, finished.cpu_seconds)
        if finished.code and not outputs:
            raise _failure(finished.lines)
        return done, outputs

    def _read_ccache_log(self) -> None:
        log = self.root / "ccache.log"
        results = Counter(re.findall(rb"\] Result: (.*)$", log.read_bytes() if log.exists() else b"", re.M))
        self.tally.compiled = results[b"cache_miss"] + results[b"cache miss"]
        self.tally.fetched = results[b"remote_storage_hit"]
        if self.object_cache and (results[b"remote_storage_error"] or results[b"remote_storage_timeout"]):
            self.note(
                f"warning: the object cache {self.object_cache.shown} does not answer or refuses us, so this package "
                "was compiled without it; check its address and password"
            )

    def _read_ninja_log(self, preludes: dict[str, Prelude], folder: Path, cpu_seconds: float) -> None:
        """Logs what each compile cost, and counts the longest with the header that it waited for."""
        steps = step_seconds(folder)
        # Ninja knows only wall times, which other work on the machine stretches.
        scale = cpu_seconds / (sum(steps.values()) or 1)
        for name in sorted(steps, key=lambda name: -steps[name]):
            self.log(f"nnship-took {steps[name] * scale:.1f} CPU s for {name}")
        waits = {name: steps.get(f"{prelude.header}.gch", 0) for name, prelude in preludes.items()}
        self.tally.critical_seconds += scale * max((steps[name] + waits.get(name, 0) for name in steps), default=0)

    def _after_failure(self, batch: Batch, failed: dict[str, list[str]], folder: Path) -> list[Batch]:
        output = failed[batch.object]
        if diagnose.was_killed(output) and self.jobs > 1:
            return [batch]
        if not batch.text:
            raise _failure(output, batch.source)
        why = "was killed, most likely for want of memory" if diagnose.was_killed(output) else "did not compile"
        if len(batch.members) > 1:
            self.note(f"A batch of {len(batch.members)} files {why}, so they are compiled one at a time")
        replacements = singles(batch.members, folder)
        self.tally.fallbacks += 1
        self.tally.weight += sum(single.weight for single in replacements) - batch.weight
        return replacements

    def _count(self, batch: Batch, sign: int) -> None:
        self.tally.files_done += sign * len(batch.members)
        self.tally.weight_done += sign * batch.weight
        self.counted(self.tally)

    def _run(
        self, argv: Sequence[str], folder: Path, on_line: OnLine | None, shared: ObjectCache | None = None
    ) -> Finished:
        objects, temporary = Area.OBJECTS.path(), self.root / "tmp"
        objects.mkdir(parents=True, exist_ok=True)
        temporary.mkdir(exist_ok=True)
        environment = {
            **_CCACHE,
            "CCACHE_DIR": str(objects),
            "CCACHE_TEMPDIR": str(temporary),
            "CCACHE_LOGFILE": str(self.root / "ccache.log"),  # Debian 11's ccache has no log of statistics alone
            "NINJA_STATUS": _STATUS,
            "TMPDIR": str(temporary),
            "PYTHONDONTWRITEBYTECODE": "1",
            **(shared.environment() if shared else {}),
        }
        self.log(f"$ {shlex.join(argv)}")
        command = Command(argv, folder, (self.root, objects), self.readable, environment, network=shared is not None)
        finished = self.engine.run(command, on_line)
        self.tally.cpu_seconds += finished.cpu_seconds
        return finished


def _failure(lines: Sequence[str], source: str = "") -> BuildError:
    if diagnose.disk_was_full(lines):
        return disk_full(paths.cache())
    if diagnose.was_killed(lines):
        return BuildError(
            f"the compiler was killed{f' on {source}' if source else ''}, most likely for want of memory",
            "give the build 2 GB of memory or swap, then run this again; compiled work is kept",
        )
    return BuildError(diagnose.first_error(lines), "mend that error, then run this again; compiled work is kept")
