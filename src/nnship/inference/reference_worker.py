"""The process that runs LiteRT: pickled requests on standard input, pickled answers on standard output."""

import os
import pickle
import sys
from typing import Any

from ai_edge_litert.interpreter import Interpreter, OpResolverType


def answer(model: bytes, kernels: str, inputs: list[int], wanted: list[int], inner: bool, cases: list[Any]) -> object:
    try:
        interpreter = Interpreter(
            model_content=model,
            experimental_op_resolver_type=OpResolverType[kernels],
            experimental_preserve_all_tensors=inner,
        )
        interpreter.allocate_tensors()
        results = []
        for case in cases:
            interpreter.reset_all_variables()
            for index, values in zip(inputs, case, strict=True):
                interpreter.set_tensor(index, values)
            interpreter.invoke()
            results.append(tuple(interpreter.get_tensor(index) for index in wanted))
        return results
    except (RuntimeError, ValueError) as error:
        return next(iter(str(error).strip().splitlines()), "it refuses the model")


def main() -> None:
    # Whatever the library prints must not mix with the answers.
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        pickle.dump([answer(*request) for request in pickle.load(sys.stdin.buffer)], answers)


if __name__ == "__main__":
    main()
