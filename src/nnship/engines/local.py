"""Processes on this host that end when we do."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from nnship.engines.engine import Finished, OnLine, collect, supervised


def run_locally(
    argv: Sequence[str], folder: Path, environment: Mapping[str, str], on_line: OnLine | None = None
) -> Finished:
    with subprocess.Popen(
        supervised(argv),
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        assert process.stdout
        output = process.stdout.fileno()
        return collect(iter(lambda: os.read(output, 65536), b""), on_line)
