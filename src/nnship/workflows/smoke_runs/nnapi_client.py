"""The built-in model through TF Lite's NNAPI delegate."""

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.inference.nnapi_route import NnapiRoute
from nnship.workflows.prove import examine_builtin


def smoke_run(board: Profile, device: Device, root: str) -> list[str]:
    return examine_builtin(board, NnapiRoute(device, root))
