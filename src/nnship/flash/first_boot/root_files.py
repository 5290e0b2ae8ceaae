"""Reading files in an image's ext4 root, with debugfs. Nothing is mounted."""

import posixpath
import re
from functools import lru_cache

from nnship.flash.image import Image
from nnship.flash.partitions import Partition
from nnship.flash.tools import Tools, path_of

_EXT_MAGIC = (1080, b"\x53\xef")
_MOST_LINKS = 8


class Root:
    def __init__(self, image: Image, partition: Partition, tools: Tools) -> None:
        self.partition = partition
        self._descriptor, self._tools = image.unpacked_to(partition.end), tools

    def has(self, path: str) -> bool:
        return self._ask(f'stat "{path}"').startswith(b"Inode:")

    def text(self, path: str) -> str:
        """A file's text, which is empty if there is no such file."""
        return self.data(path).decode(errors="replace")

    def data(self, path: str) -> bytes:
        return self._ask(f'cat "{self.resolved(path)}"')

    def resolved(self, path: str) -> str:
        """The path at the end of any links. debugfs follows all but the last by itself."""
        for _ in range(_MOST_LINKS):
            if not (found := re.search(rb'Fast link dest: "(.*)"', self._ask(f'stat "{path}"'))):
                break
            path = posixpath.join(posixpath.dirname(path), found[1].decode(errors="replace"))
        return path

    def names_in(self, folder: str) -> list[str]:
        listing = self._ask(f'ls -p "{folder}"').decode(errors="replace")
        return sorted(re.findall(r'^/\d+/\d+/\d+/\d+/([^/"]+)/', listing, re.M))

    def has_unit(self, name: str) -> bool:
        return any(self.has(f"{folder}/systemd/system/{name}") for folder in ("/usr/lib", "/lib", "/etc"))

    def _ask(self, request: str) -> bytes:
        place = f"{path_of(self._descriptor)}?offset={self.partition.start}"
        # -c leaves the bitmaps unread, which is quicker.
        return self._tools.run("debugfs", ["-c", "-R", request, place], self._descriptor).stdout


@lru_cache(maxsize=1)  # each step of a run asks, and so does each card
def find_root(image: Image, tools: Tools) -> Root | None:
    at, magic = _EXT_MAGIC
    roots = (Root(image, each, tools) for each in image.partitions if image.read(each.start + at, 2) == magic)
    return next((root for root in roots if root.has("/etc")), None)
