"""Picks the engine: Docker or Podman wherever one answers, and the host otherwise."""

import sys

from nnship.engines import containers
from nnship.engines.docker_engine import DockerEngine
from nnship.engines.engine import Engine
from nnship.engines.equipped import EquippedEngine, needs_equipment
from nnship.engines.host_engine import HostEngine
from nnship.errors import BuildError
from nnship.fetch import gathered
from nnship.plan.toolchains import Toolchain


def choose_engine(toolchain: Toolchain, wanted: str = "auto") -> Engine:
    engine = _with_debians_packages(toolchain, wanted)
    return EquippedEngine(engine) if needs_equipment(toolchain) else engine


def _with_debians_packages(toolchain: Toolchain, wanted: str) -> Engine:
    if sys.platform != "linux":
        raise BuildError("nnship builds only on Linux hosts", "use a Linux machine, a virtual one, or WSL 2")
    # An image is built by apt, and a gathered folder serves a machine on which apt reaches nothing.
    client = (
        None if wanted == "host" or (wanted == "auto" and gathered.part(gathered.PACKAGES)) else containers.connect()
    )
    if client:
        return DockerEngine(toolchain, client)
    if wanted == "docker":
        raise BuildError(
            containers.why_none(),
            "start Docker and check that `docker info` works for this user, or use --engine host",
        )
    return HostEngine(toolchain)
