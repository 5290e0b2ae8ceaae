"""The rows in the JSON of `doctor`, `init`, `clean` and `audit`."""

from typing import Literal, TypedDict

CheckStatus = Literal["ok", "warning", "missing"]


class CheckRow(TypedDict):
    """One of `doctor`'s `checks`."""

    name: str
    status: CheckStatus
    detail: str
    remedy: str


class LeftOutModel(TypedDict):
    """One of `init`'s `left_out`: a model that is only a comment in the file."""

    path: str
    reason: str


class FreedRow(TypedDict):
    """One of `clean`'s `freed`: a folder or a container image."""

    what: str
    bytes: int


class FindingRow(TypedDict):
    """One of `audit`'s `findings`."""

    file: str
    rule: str
    message: str
    board: str
