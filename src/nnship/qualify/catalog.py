"""The cases for every operation and type that the runtime claims."""

from collections.abc import Iterator

from nnship.qualify import detection_cases, edge_cases, image_cases, recurrent_cases, simple_cases  # noqa: F401 (they add makers)
from nnship.qualify.case import Case
from nnship.qualify.operations import TensorType, claimed

small_network = image_cases.small_network


def operation_cases() -> Iterator[Case]:
    for operation, kinds in claimed().items():
        for kind in kinds:
            yield from cases_for(operation, kind)


def cases_for(operation: str, kind: TensorType) -> list[Case]:
    cases: list[Case] = []

    def new(variant: str) -> Case:
        cases.append(Case(operation, kind, variant))
        return cases[-1]

    for make in simple_cases.MAKERS[operation]:
        make(new)
    return cases
