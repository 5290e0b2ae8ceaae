from nnship.commands.program import namespace

__all__ = ["namespace"]
