"""One model in TF Lite's interpreter."""

from __future__ import annotations

from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from nnship_runner.core import Settings, Tensor
from nnship_runner.delegate import Delegate, External, refusals_in, unavailable_in
from nnship_runner.partitions import Partitions, nodes_of


class Network:
    """A delegate gets the first pick of the nodes. native/runner/network.hpp says when each method is called."""

    def __init__(
        self, tflite: ModuleType, delegate: Delegate | None, external: External | None, settings: Settings
    ) -> None:
        self._tflite, self._delegate, self._external, self._settings = tflite, delegate, external, settings
        self._interpreter: Any = None
        self._delegated_nodes = 0
        self._partitions: Partitions | None = None
        self._is_loaded = self._has_run = False
        self._arrays: dict[int, np.ndarray] = {}  # those that the core is reading or writing, by tensor

    def parse(self) -> None:
        if not self._delegate and not self._external:
            self._create_interpreter([])

    def optimize(self) -> None:
        # TF Lite reads the model and applies a delegate in one call.
        if self._delegate:
            self._delegate.start_job()
            self._create_interpreter(
                [self._tflite.load_delegate(self._delegate.path, self._delegate.options(self._settings))]
            )
        elif self._external:
            try:
                loaded = self._tflite.load_delegate(*self._external)
            except (OSError, ValueError, AttributeError) as error:
                raise RuntimeError(f"the delegate does not start: {error}") from None
            self._create_interpreter([loaded])
        self._delegated_nodes = sum(node.is_delegate for node in nodes_of(self._interpreter))

    def load(self) -> None:
        self._interpreter.allocate_tensors()
        self._is_loaded = True

    def layers(self) -> list[dict[str, str]] | None:
        # XNNPACK takes its nodes only when tensors are allocated.
        if not self._is_loaded:
            return None
        self._partitions = Partitions(nodes_of(self._interpreter), self._delegate, self._delegated_nodes)
        return self._partitions.layers()

    def messages(self) -> list[str]:
        return refusals_in(self._log())

    def extra_fields(self) -> dict[str, object]:
        fields: dict[str, object] = {}
        if unavailable := unavailable_in(self._log()):  # an empty list would replace the core's
            fields["unavailable"] = unavailable
        if self._partitions:
            fields["partitions"] = self._partitions.described()
        return fields

    def inputs(self) -> list[Tensor]:
        details = self._interpreter.get_input_details()
        self._arrays = {each["index"]: np.empty(_size_in_bytes(each), np.uint8) for each in details}
        return [self._tensor(each) for each in details]

    def start_case(self) -> None:
        self._interpreter.reset_all_variables()
        for each in self._interpreter.get_input_details():
            values = np.frombuffer(self._arrays[each["index"]], each["dtype"])
            self._interpreter.set_tensor(each["index"], values.reshape(each["shape"]))
        self._arrays = {}

    def run(self) -> None:
        self._interpreter.invoke()
        self._has_run = True

    def outputs(self) -> list[Tensor]:
        details = self._interpreter.get_output_details()
        # An output whose shape depends on the input has no memory before the first inference.
        indices = [each["index"] for each in details if self._has_run]
        self._arrays = {index: np.asarray(self._interpreter.get_tensor(index)) for index in indices}
        return [self._tensor(each) for each in details]

    def has_profiler(self) -> bool:
        """Whether Arm NN runs any layer, since TF Lite's Python interface has no profiler of its own."""
        return bool(self._delegate and self._delegate.networks())

    def start_profiling(self) -> None:
        self._delegate.start_profiling()

    def profile(self) -> str:
        return "\f".join(self._delegate.profile(network) for network in range(self._delegated_nodes))

    def _create_interpreter(self, delegates: list[object]) -> None:
        self._interpreter = self._tflite.Interpreter(
            model_path=self._settings.model_path, experimental_delegates=delegates, num_threads=self._settings.threads
        )

    def _tensor(self, details: dict[str, Any]) -> Tensor:
        tensor = Tensor(int(details["index"]), np.dtype(details["dtype"]).name, details["shape"].tolist())
        array = self._arrays.get(tensor.number)
        return tensor if array is None else tensor._replace(address=array.ctypes.data, size=array.nbytes)

    def _log(self) -> str:
        return Path(self._settings.log_path).read_text(encoding="utf-8", errors="replace")


def _size_in_bytes(details: dict[str, Any]) -> int:
    return int(np.prod(details["shape"], dtype=np.int64)) * np.dtype(details["dtype"]).itemsize
