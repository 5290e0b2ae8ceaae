"""Arm cores, and the instruction set features that matter to the build."""

from dataclasses import dataclass

FEATURES = ("neon", "crc", "crypto", "lse", "fp16", "dotprod", "bf16", "i8mm", "sve", "sve2")
# What /proc/cpuinfo calls them.
FEATURE_ALIASES = {
    "asimd": "neon",
    "crc32": "crc",
    "aes": "crypto",
    "atomics": "lse",
    "asimdhp": "fp16",
    "asimddp": "dotprod",
}


@dataclass(frozen=True)
class Core:
    isa: str
    features: frozenset[str]  # all that the design can have; a chip may leave some out
    qemu: str  # the nearest model in QEMU 7.2 that has no instruction the core lacks
    rank: int  # higher is faster


_V8 = frozenset({"neon", "crc", "crypto"})
_V82 = _V8 | {"lse", "fp16", "dotprod"}
_V84 = _V82 | {"bf16", "i8mm", "sve"}

CORES = {
    "x86-64": Core("x86-64", frozenset(), "qemu64", 0),  # the desktop, for the `host` profile
    "arm1176": Core("armv6", frozenset(), "arm1176", 0),
    "cortex-a7": Core("armv7", frozenset({"neon"}), "cortex-a7", 1),
    "cortex-a9": Core("armv7", frozenset({"neon"}), "cortex-a9", 2),
    "cortex-a15": Core("armv7", frozenset({"neon"}), "cortex-a15", 3),
    "cortex-a35": Core("armv8.0", _V8, "cortex-a35", 4),
    "cortex-a53": Core("armv8.0", _V8, "cortex-a53", 5),
    "cortex-a55": Core("armv8.2", _V82, "cortex-a76", 6),
    "cortex-a57": Core("armv8.0", _V8, "cortex-a57", 7),
    "cortex-a72": Core("armv8.0", _V8, "cortex-a72", 8),
    "cortex-a73": Core("armv8.0", _V8, "cortex-a72", 9),
    "cortex-a75": Core("armv8.2", _V82, "cortex-a76", 10),
    "cortex-a76": Core("armv8.2", _V82, "cortex-a76", 11),
    "neoverse-n1": Core("armv8.2", _V82, "neoverse-n1", 12),
    "cortex-a77": Core("armv8.2", _V82, "cortex-a76", 13),
    "cortex-a78": Core("armv8.2", _V82, "cortex-a76", 14),
    "neoverse-v1": Core("armv8.4", _V84, "neoverse-n1", 15),
    "neoverse-n2": Core("armv9.0", _V84 | {"sve2"}, "neoverse-n1", 16),
    "neoverse-v2": Core("armv9.0", _V84 | {"sve2"}, "neoverse-n1", 17),
}
