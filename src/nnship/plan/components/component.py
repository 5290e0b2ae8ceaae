"""What a component is."""

from dataclasses import dataclass

from nnship.plan.choice import Choice


@dataclass(frozen=True)
class Component:
    name: str  # also its recipe's
    files: tuple[str, ...]  # that it must leave in the bundle
    sources: tuple[str, ...] = ()  # files in recipes/sources
    needs: tuple[str, ...] = ()
    options: tuple[Choice, ...] = ()  # they enter its package's id
    implied: bool = False  # by the profile's other settings, so `components` need not name it
