"""ccache's remote storage: compiled objects that machines share through a Redis or HTTP server."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from nnship.errors import InputError

SETTING = "NNSHIP_OBJECT_CACHE"
# ccache's own limits suit a server in the next rack, and it gives up on an object without a word.
_PATIENCE = {"connect-timeout": 2000, "operation-timeout": 60000}
_ATTRIBUTE = re.compile(r"read-only|(bearer-token|layout|keep-alive|connect-timeout|operation-timeout)=[^|]+")


@dataclass(frozen=True)
class ObjectCache:
    address: str = field(repr=False)  # as ccache takes it, with any password and attributes

    @property
    def shown(self) -> str:
        parts = urlsplit(self.address.partition("|")[0])
        return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()

    def environment(self) -> dict[str, str]:
        limits = "".join(f"|{name}={value}" for name, value in _PATIENCE.items() if f"|{name}=" not in self.address)
        # Without RESHARE, what this machine compiled earlier would never reach the server.
        return {"CCACHE_REMOTE_STORAGE": self.address + limits, "CCACHE_RESHARE": "1"}


def parse_object_cache(given: str) -> ObjectCache:
    address, *attributes = given.strip().split("|")
    try:
        parts = urlsplit(address)
        is_known = parts.scheme == "http" or (parts.scheme == "redis" and re.fullmatch(r"/?\d*", parts.path))
        valid = is_known and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\s$]", given.strip()):
        raise InputError(
            "--object-cache: expected redis://HOST[:PORT][/NUMBER] or http://HOST[:PORT][/PATH]; ccache has no TLS",
            f"correct it, with a space or $ in a password as %20 or %24, or unset {SETTING}",
        )
    if not all(map(_ATTRIBUTE.fullmatch, attributes)):
        raise InputError(
            "--object-cache: an attribute after | is unknown",
            "use read-only, bearer-token=, layout=, keep-alive=, connect-timeout= or operation-timeout=",
        )
    return ObjectCache(given.strip())
