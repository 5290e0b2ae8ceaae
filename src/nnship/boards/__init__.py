"""Board profiles: what a board and its OS image are."""
