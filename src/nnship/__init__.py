"""Builds Arm NN for a board, ships it there, and checks the answers."""

__version__ = "0.1.0"
