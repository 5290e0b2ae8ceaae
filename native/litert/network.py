"""One model in TF Lite's interpreter, and who took each of its nodes."""

import importlib
import os
import re
from pathlib import Path


class Runtime:
    """Of those in the bundle, the one that the delegate was written for, or else the newer one."""

    def __init__(self, for_delegate):
        packages = ["tflite_runtime", "ai_edge_litert"][:: 1 if for_delegate else -1]
        package = next(each for each in packages if (Path(__file__).parents[1] / each).is_dir())
        self.interface = importlib.import_module(f"{package}.interpreter")
        self.name = f"{package.replace('_', '-')} {importlib.import_module(package).__version__}"


class Network:
    def __init__(self, tflite, path, options, threads, watcher):
        """With a watcher, Arm NN's delegate gets the first pick of the nodes."""
        self._watcher = watcher
        settings = {
            "backends": options.backends,
            "number-of-threads": threads,
            "reduce-fp32-to-fp16": int(options.fp16),
            "enable-fast-math": int(options.fast_math),
        }
        backends = os.path.join(os.path.dirname(options.delegate or ""), "armnn-backends")
        if os.path.isdir(backends):
            settings["dynamic-backends-path"] = os.path.realpath(backends)
        delegates = [tflite.load_delegate(options.delegate, settings)] if watcher else []
        self.interpreter = tflite.Interpreter(model_path=path, experimental_delegates=delegates, num_threads=threads)
        # XNNPACK comes later, when tensors are allocated.
        self._of_armnn = len(self._nodes()[1]) if watcher else 0
        self._parts = []  # the operators of each delegate node
        self._left = []  # to TF Lite's own kernels

    def survey(self):
        """Returns the layers. Call it once the tensors are allocated."""
        own, delegated = self._nodes()
        makers = {int(tensor): node for node in own for tensor in node["outputs"]}
        self._parts = [_replaced_by(node, makers) for node in delegated]
        layers = [layer for network in range(self._of_armnn) for layer in self._watcher.layers(network)]
        takers = {operator: number for number, part in enumerate(self._parts) for operator in part}
        for node in own:
            taker = takers.get(node["index"])
            if taker is None or taker >= self._of_armnn:
                backend = "TfLite" if taker is None else "XNNPACK"
                layers.append({"name": f"Node:0:{node['index']}", "type": "Node", "backend": backend})
        self._left = [node["index"] for node in own if node["index"] not in takers]
        return layers

    def partitions(self):
        found = []
        for number, operators in enumerate(self._parts):
            part = {"device": None, "backend": "XNNPACK", "operators": operators}
            if number < self._of_armnn:
                working = [each for each in self._watcher.layers(number) if re.search(r":\d", each["name"])]
                backends = "+".join(sorted({each["backend"] for each in working if each["type"] != "Constant"}))
                part.update(device="armnn", backend=backends or "Arm NN", inferences=self._watcher.inferences(number))
            found.append(part)
        for operator in self._left:
            if operator - 1 not in self._left:
                found.append({"device": None, "backend": "TfLite", "operators": []})
            found[-1]["operators"].append(operator)
        return sorted(found, key=lambda part: part["operators"][:1])

    def profile(self):
        return "\f".join(self._watcher.profile(network) for network in range(self._of_armnn))

    def _nodes(self):
        """The model's own, which stay listed when a delegate takes them, and those that delegates added."""
        nodes = self.interpreter._get_ops_details()
        return [[node for node in nodes if (node["op_name"] == "DELEGATE") == added] for added in (False, True)]


def _replaced_by(delegated, makers):
    """The operators between a delegate node's inputs and its outputs."""
    seen, pending, found = set(map(int, delegated["inputs"])), list(map(int, delegated["outputs"])), set()
    while pending:
        tensor = pending.pop()
        if tensor not in seen and tensor in makers:
            seen.add(tensor)
            found.add(makers[tensor]["index"])
            pending += map(int, makers[tensor]["inputs"])
    return sorted(found)
