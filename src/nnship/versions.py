"""Dotted version numbers, in which 2.40 is newer than 2.4."""

# Each libstdc++ release that added a GLIBCXX version, with the newest CXXABI that it has.
_CXXABI_BY_GLIBCXX = {
    "3.4.19": "1.3.7",
    "3.4.20": "1.3.8",
    "3.4.21": "1.3.9",
    "3.4.22": "1.3.10",
    "3.4.23": "1.3.11",
    "3.4.26": "1.3.12",
    "3.4.29": "1.3.13",
    "3.4.31": "1.3.14",
    "3.4.33": "1.3.15",
}


def parts(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part)


def at_most(version: str, ceiling: str) -> bool:
    return parts(version) <= parts(ceiling)


def cxxabi_of(glibcxx: str) -> str:
    return max((abi for since, abi in _CXXABI_BY_GLIBCXX.items() if at_most(since, glibcxx)), key=parts, default="1.3")
