"""A device whose programs get more environment variables."""

from collections.abc import Sequence

from nnship.devices.device import Device, Outcome


class WithEnvironment:
    def __init__(self, device: Device, **variables: object) -> None:
        self._device, self.name, self.emulated = device, device.name, device.emulated
        self.put, self.get, self.scratch = device.put, device.get, device.scratch
        self._settings = [f"{name}={value}" for name, value in variables.items()]

    def run(self, argv: Sequence[str], timeout: float) -> Outcome:
        return self._device.run(["env", *self._settings, *(argv[1:] if argv[0] == "env" else argv)], timeout)
