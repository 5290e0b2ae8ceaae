"""Overlapping the stages of a copy. The libraries that unpack, hash and write all release Python's lock."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_DEPTH = 2


def ahead(items: Iterator[_Item]) -> Generator[_Item, None, None]:
    """The same items and errors, made a few in advance by another thread. None of them may be None."""
    maker = ThreadPoolExecutor(1)
    try:
        coming = deque(maker.submit(next, items, None) for _ in range(_DEPTH))
        while (item := coming.popleft().result()) is not None:
            coming.append(maker.submit(next, items, None))
            yield item
    finally:
        maker.shutdown(cancel_futures=True)
