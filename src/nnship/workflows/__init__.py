"""The stages, chained. Each function here is one thing that a user asks for."""
