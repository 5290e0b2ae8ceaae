"""Reading a live board, and what follows from it."""
