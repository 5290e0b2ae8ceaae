"""One reason why a file will not load."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Finding:
    file: str
    rule: str
    message: str
