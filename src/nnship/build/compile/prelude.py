"""The standard library's headers, precompiled once for the batches that can share them.

A batch includes the header as any other, and GCC reads the .gch beside it or, if that does not suit, the text.
ccache thus never sees the .gch, whose bytes differ each time that it is made.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nnship.abi import Abi
from nnship.build.compile.batches import BATCH_FOLDER, Batch, include_line
from nnship.build.compile.units import Unit
from nnship.plan.toolchains import Toolchain

# Upstream's own common headers save next to nothing more, and would have to be listed for each release.
_HEADERS = """algorithm array atomic chrono cmath cstddef cstdint cstdio cstdlib cstring fstream functional iomanip
    iterator limits list map memory mutex numeric set sstream stack stdexcept string thread tuple type_traits
    unordered_map unordered_set utility vector"""
TEXT = "".join(f"#include <{name}>\n" for name in _HEADERS.split())
# Making the header costs about what it saves in three compiles.
FEWEST_USERS = 4
_WITHOUT_SVE = re.compile(r"-march=armv8(?!.*sve).*")


@dataclass(frozen=True)
class Prelude:
    header: str
    command: tuple[str, ...]


def is_safe_with(toolchain: Toolchain, units: Sequence[Unit]) -> bool:
    """Whether to precompile: only where a whole build has been compared with one that read the text.

    After a precompiled header, GCC 10 for arm64 silently stops promoting __fp16 to float, and 12 crashes on SVE.
    """
    processors = {word for unit in units for word in unit.command if word.startswith(("-march=", "-mcpu="))}
    compared = (toolchain.abi, toolchain.gcc, toolchain.target_suite) == (Abi.ARM64, 12, "")
    return compared and all(map(_WITHOUT_SVE.fullmatch, processors))


def with_preludes(batches: Sequence[Batch]) -> tuple[list[Batch], dict[str, Prelude]]:
    """The batches, and by their objects the preludes that they now start with."""
    alike: dict[tuple[str, ...], list[Batch]] = {}
    for batch in (batch for batch in batches if not batch.stands_alone):
        alike.setdefault(_code_options(batch.members[0].command), []).append(batch)
    preludes: dict[str, Prelude] = {}
    for options, users in (pair for pair in alike.items() if len(pair[1]) >= FEWEST_USERS):
        # GCC refuses a header that was made with a macro which its user lacks.
        commands = [user.members[0].command for user in users]
        macros = [word for word in commands[0] if word.startswith("-D") and all(word in each for each in commands)]
        prelude = Prelude(_header(options), (*options, *macros))
        preludes |= {user.object: prelude for user in users}
    return [_after(preludes[each.object], each) if each.object in preludes else each for each in batches], preludes


def _header(options: Sequence[str]) -> str:
    """The header's path. It reaches the build id, so no path of this machine may count in it."""
    compiler, *flags = (word for word in options if not word.startswith("-fdebug-prefix-map="))
    key = repr([TEXT, [os.path.basename(compiler), *flags]])
    return f"{BATCH_FOLDER}/{hashlib.sha256(key.encode()).hexdigest()[:16]}.h"


def _after(prelude: Prelude, batch: Batch) -> Batch:
    return replace(batch, text=include_line(prelude.header) + "\n" + (batch.text or include_line(batch.source) + "\n"))


def _code_options(command: Sequence[str]) -> tuple[str, ...]:
    """The command without macros, include folders and warnings, in which a project's targets differ."""
    kept, words = [], iter(command)
    for word in words:
        if word in ("-I", "-isystem", "-D"):
            next(words)
        elif not word.startswith(("-I", "-isystem", "-D", "-W")) or word.startswith(("-Wp,", "-Wa,")):
            kept.append(word)
    return tuple(kept)
