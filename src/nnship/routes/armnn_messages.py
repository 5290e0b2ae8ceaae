"""Arm NN's and Compute Library's messages, in words for someone who has not read their source."""

import re
from collections.abc import Iterable

NO_BACKEND = "no backend takes every layer"
_SOURCE = r"\S+\.(?:cpp|cc|h|hpp|inl):\d+"
# In order: first what only says where a message comes from, then the phrases that hide their meaning.
_REWRITES = (
    (rf" ?(at function \S+ )?\[{_SOURCE}\]| ?at function \S+ \[[^\]]*\]|\bin \S+ {_SOURCE}: |{_SOURCE}:? ", ""),
    (r"An error occurred when preparing the network workloads: ?|\b[A-Z]\w+(Descriptor|Layer): ", ""),
    (r"\bReference [A-Za-z][\w ]*: ", ""),
    (r"Failed to parse operator #(\d+) within subgraph #\d+ error: ", r"at operator \1, "),
    (r"Operator not supported\. subgraph:\d+ operator:\d+ opcode_index:\d+ opcode:\d+ / ?", "it does not know "),
    (r"Failed to assign a backend to each layer", NO_BACKEND),
    (r"Tensor numDimensions must be less than or equal to MaxNumOfTensorDimensions", "a tensor has too many axes"),
    (r"\w+->(?:tensor_shape\(\)\.)?num_dimensions\(\) > (\d+)", r"it takes at most \1 axes"),
    (r"ITensor data type (\w+) not supported by this kernel", r"it has no kernel for \1"),
    (r"TensorShape set on .*? inferred shape\. : (\S+) != (\S+)", r"it works out the shape \2, where the model has \1"),
    (r"CL error: clCreateKernel\. Error code: -45", "CL error: the driver could not compile a kernel"),
    (r"GetConnection: Invalid index \d+ provided", "an output of a layer leads nowhere"),
    (
        r"Buffer #\d+ has 0 bytes\. For tensor: (\S+) expecting.*",
        r"it needs the tensor of shape \1 as a plain constant",
    ),
    (r"Current TfLite parser only supports 1 subgraph\. Current one has: (\d+)", r"it takes one subgraph, not \1"),
)


def plain(message: str) -> str:
    """Upstream's message on one line, without its source locations."""
    message = " ".join(message[:5000].split())
    for pattern, words in _REWRITES:
        message = re.sub(pattern, words, message)
    return " ".join(message.split())[:500]


def read_refusals(messages: Iterable[str], pattern: re.Pattern[str]) -> tuple[tuple[str, str], ...]:
    """Who refused a layer, and why. `pattern` finds in a message who it was, for what types, and the reason."""
    refusals, earlier = [], ("", "")
    for found in filter(None, map(pattern.search, messages)):
        by, types, reason = found.group(1, 2, 3)
        # Arm NN puts each backend's reason after that of the backend which it asked before.
        own = reason.removeprefix(earlier[1]) if by != earlier[0] else reason
        refusals.append((by, plain(own) or plain(reason) or f"no support {types}"))
        earlier = by, reason
    return tuple(dict.fromkeys(refusals))
