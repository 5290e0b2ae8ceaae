"""Where models run: each board's bundle, on each device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.devices.emulator import Emulator
from nnship.errors import InputError
from nnship.inference.parser_route import ParserRoute
from nnship.inference.route import Route
from nnship.plan.plan import make_plan
from nnship.progress import Progress
from nnship.workflows.build import DEFAULT_OPTIONS, BuildOptions, ensure_bundle

Record = dict[str, Any]


@dataclass(frozen=True)
class Where:
    boards: Sequence[Profile]
    devices: Sequence[str] = ("emulator",)
    build: BuildOptions = DEFAULT_OPTIONS


@dataclass(frozen=True)
class Target:
    board: Profile
    device: Device
    root: str  # the unpacked bundle, on the device
    bundle_sha256: str

    @property
    def route(self) -> Route:
        return ParserRoute(self.device, self.root)


def on_each_target(where: Where, work: Callable[[Target], list[Record]], progress: Progress) -> list[Record]:
    """Builds what is missing, then gathers the records that `work` makes on each target."""
    for name in where.devices:
        if name != "emulator":
            raise InputError(f"unknown device '{name}'", "the only device is `emulator`")
    records = []
    for plan in [make_plan(board) for board in where.boards]:
        bundle = ensure_bundle(plan, where.build, progress)
        device = Emulator(plan.board, progress)
        records += work(Target(plan.board, device, str(bundle.root), bundle.sha256))
    return records
