"""The built-in model in plain TF Lite."""

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.inference.routes import open_route
from nnship.workflows.prove import examine_builtin


def smoke_run(board: Profile, device: Device, root: str) -> list[str]:
    return examine_builtin(board, open_route("litert", board, device, root))
