"""A flag or option, with the reason for it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Choice:
    value: str
    reason: str


def values(choices: tuple[Choice, ...]) -> list[str]:
    return [choice.value for choice in choices]
