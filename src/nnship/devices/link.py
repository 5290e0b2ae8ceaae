"""A connection that can start commands. SSH and adb are links; everything else is built on them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


class Process(Protocol):
    """A command on the far side. Any call may block until the process or its link is closed, or raise OSError."""

    def write(self, data: bytes) -> None: ...

    def close_input(self) -> None: ...

    def read_output(self) -> bytes:
        """Empty at the end."""

    def read_errors(self) -> bytes: ...

    def close(self) -> None: ...


class Link(Protocol):
    def start(self, command: str) -> Process:
        """`command` is read by the account's login shell."""

    def close(self) -> None:
        """Never blocks, and ends every process's streams."""


Ask = Callable[[str, bool], str]  # a question, and whether its answer is secret


@dataclass(frozen=True)
class Access:
    """What the user allows while connecting."""

    timeout: float | None = None  # None leaves it to the ssh config
    accept_new_host_key: bool = False
    ssh_config: Path | None = None
    ask: Ask | None = None  # None when there is nobody to ask


CONNECT_SECONDS = 20
