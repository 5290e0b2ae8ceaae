"""LiteRT on the host, as the reference for right answers.

It runs in a process of its own, because a model can crash it, and because it writes to standard error.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from nnship.inference.model import Model, Tensors

REFERENCE = "BUILTIN_REF"
# XNNPACK, and the optimised kernels that run where XNNPACK does not.
ALTERNATIVES = ("BUILTIN", "BUILTIN_WITHOUT_DEFAULT_DELEGATES")


class CannotRun(Exception):
    pass


@dataclass(frozen=True)
class Request:
    model: Model
    cases: Sequence[Tensors]
    kernels: str = REFERENCE
    tensors: Sequence[int] | None = None  # inner tensors to return in place of the outputs


def run_litert(requests: Sequence[Request]) -> list[list[Tensors] | CannotRun]:
    """For each request, the tensors of each case, or why LiteRT cannot run it."""
    plain = [
        (
            request.model.data,
            request.kernels,
            [tensor.index for tensor in request.model.inputs],
            request.tensors or [tensor.index for tensor in request.model.outputs],
            request.tensors is not None,
            request.cases,
        )
        for request in requests
    ]
    worker = os.path.join(os.path.dirname(__file__), "reference_worker.py")
    finished = subprocess.run([sys.executable, "-P", worker], input=pickle.dumps(plain), capture_output=True)
    if finished.returncode == 0:
        return [CannotRun(answer) if isinstance(answer, str) else answer for answer in pickle.loads(finished.stdout)]
    if len(requests) > 1:
        return [run_litert([request])[0] for request in requests]
    cause = "".join(finished.stderr.decode(errors="replace").splitlines()[-1:])
    return [CannotRun(f"it crashed with signal {-finished.returncode}" if finished.returncode < 0 else cause)]


def reference_outputs(model: Model, cases: Sequence[Tensors], tensors: Sequence[int] | None = None) -> list[Tensors]:
    (answer,) = run_litert([Request(model, cases, tensors=tensors)])
    if isinstance(answer, CannotRun):
        raise answer
    return answer
