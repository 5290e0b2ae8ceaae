"""Runs models of one input and one output through PyArmNN, in the board's Python, which may be as old as 3.6.

python3 infer.py BACKEND,... [MODEL.tflite INPUT.bin OUTPUT.bin]...
"""

import sys

import numpy as np
import pyarmnn as ann


def infer(runtime, backends, model, source, target):
    parser = ann.ITfLiteParser()
    network = parser.CreateNetworkFromBinaryFile(model)
    optimized, _ = ann.Optimize(network, backends, runtime.GetDeviceSpec(), ann.OptimizerOptions())
    network_id, _ = runtime.LoadNetwork(optimized)
    taken = parser.GetNetworkInputBindingInfo(0, parser.GetSubgraphInputTensorNames(0)[0])
    given = parser.GetNetworkOutputBindingInfo(0, parser.GetSubgraphOutputTensorNames(0)[0])
    values = np.fromfile(source, ann.Tensor(taken[1]).get_memory_area().dtype)
    outputs = ann.make_output_tensors([given])
    runtime.EnqueueWorkload(network_id, ann.make_input_tensors([taken], [values]), outputs)
    ann.workload_tensors_to_ndarray(outputs)[0].tofile(target)


def main(backends, *files):
    runtime = ann.IRuntime(ann.CreationOptions())
    for start in range(0, len(files), 3):
        infer(runtime, [ann.BackendId(name) for name in backends.split(",")], *files[start : start + 3])


if __name__ == "__main__":
    main(*sys.argv[1:])
