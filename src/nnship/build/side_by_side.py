"""Downloads and installs that need nothing of each other, done at once."""

import threading
from collections.abc import Callable, Sequence

from nnship.fetch import gathered


def side_by_side(steps: Sequence[Callable[[], object]]) -> None:
    """Lets every step end, so that what was fetched is kept, and then raises the error of the first that failed."""
    errors: dict[int, BaseException] = {}

    def take(place: int) -> None:
        try:
            steps[place]()
        except BaseException as error:
            errors[place] = error

    # Daemons, so that Ctrl-C waits for no download. What they start dies with us, and leaves no half folder.
    threads = [threading.Thread(target=take, args=[place], daemon=True) for place in range(len(steps))]
    for thread in threads:
        thread.start()
        if gathered.being_filled():  # they would write the same files there
            thread.join()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[min(errors)]
