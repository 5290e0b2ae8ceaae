"""Releases on a board: sending, switching and locking them."""
