"""Deciding whether a server is the one we mean. The user's known_hosts files are only ever read."""

import base64
import binascii
import hashlib
import hmac
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nnship.cache import locked
from nnship.config.text_files import decode
from nnship.devices.link import Access
from nnship.devices.ssh.config import Host
from nnship.errors import DeviceError
from nnship.files import write_text
from nnship.paths import expanded

SETTING = "NNSHIP_KNOWN_HOSTS"
FINGERPRINT = r"SHA256:[A-Za-z0-9+/]{43}"
_MADE_HERE = " made-by-nnship-flash"
Trust = Literal["known", "new", "made here", "changed"]


@dataclass(frozen=True)
class Known:
    kind: str
    key: str  # base64
    revoked: bool
    file: Path
    line: int
    authority: bool = False  # it signs hosts' keys


def own_file() -> Path:
    """The file of keys accepted through nnship. It is not in the cache, since losing one would hide a change."""
    import platformdirs

    return expanded(os.environ.get(SETTING) or platformdirs.user_config_path("nnship") / "known_hosts")


def fingerprint(key: str) -> str:
    return "SHA256:" + base64.b64encode(hashlib.sha256(base64.b64decode(key)).digest()).decode().rstrip("=")


def remember(key_name: str, kind: str, key: str, made_here: bool = False) -> None:
    """Expects this key from now on, in place of any that nnship kept for the host.

    A key that was `made_here` is also trusted at an address that has no key yet, since DHCP chooses a new board's.
    """
    comment = _MADE_HERE if made_here else ""
    with locked("known-hosts"):
        others = [line for line in _own_lines() if line.split()[:1] != [key_name]]
        write_text(own_file(), "\n".join([*others, f"{key_name} {kind} {key}{comment}\n"]))


def own_key(key_name: str) -> str | None:
    """The key that nnship itself keeps for a host."""
    return next((known.key for known in _read(own_file(), key_name) if not known.authority), None)


def files_of(host: Host) -> tuple[Path, ...]:
    return host.known_hosts if host.forgets_keys else (own_file(), *host.known_hosts)


def known_keys(host: Host) -> list[Known]:
    return [known for file in files_of(host) for known in _read(file, host.key_name) if not known.authority]


def has_authority(host: Host) -> bool:
    """Whether a certificate could vouch for the host."""
    return any(known.authority for file in files_of(host) for known in _read(file, host.key_name))


def verify(host: Host, kind: str, key: str, pinned: str | None, access: Access) -> bool:
    """Raises DeviceError unless the key is taken, and remembers a new one. Tells whether a password may be sent."""
    trust = judge(host, kind, fingerprint(key), pinned, access)
    if trust in ("new", "made here") and not host.forgets_keys:
        remember(host.key_name, kind, key, trust == "made here")
    return trust != "changed"


def judge(host: Host, kind: str, seen: str, pinned: str | None, access: Access) -> Trust:
    """Why a key with the fingerprint `seen` is taken. A `pinned` fingerprint from the user outranks every file."""
    known, shown = known_keys(host), f"{kind} {seen}"
    if revoked := next((each for each in known if each.revoked and _is_key(each.key, seen)), None):
        raise DeviceError(
            f"the host key of {host.key_name} is revoked in {revoked.file}:{revoked.line}", "give the board a new key"
        )
    trusted = [each for each in known if not each.revoked]
    if seen == pinned or (not pinned and any(_is_key(each.key, seen) for each in trusted)):
        return "known"
    if pinned:
        raise DeviceError(
            f"{host.key_name} has the host key {shown}, not the {pinned} that was named for it",
            "if the board was flashed again, correct its `host_key` in the inventory",
        )
    if trusted and host.takes_any_key:
        return "changed"
    if trusted:
        files = dict.fromkeys(each.file for each in trusted)
        forget = " && ".join(shlex.join(["ssh-keygen", "-R", host.key_name, "-f", str(file)]) for file in files)
        raise DeviceError(
            f"the host key of {host.key_name} has changed: it is now {shown}, "
            f"unlike {trusted[0].file}:{trusted[0].line}",
            f"someone may be posing as it. If the board was flashed again, forget the old key: {forget}",
        )
    if any(line.endswith(_MADE_HERE) and _is_key(line.split()[-2], seen) for line in _own_lines()):
        return "made here"
    if not _accepts_new(host, shown, access):
        raise DeviceError(
            f"the host key of {host.key_name} is new: {shown}",
            "compare it with `ssh-keygen -lf /etc/ssh/ssh_host_*_key.pub` on the board, then give --accept-host-key",
        )
    return "new"


def _is_key(key: str, seen: str) -> bool:
    try:
        return fingerprint(key) == seen
    except ValueError:  # a damaged line, which ssh passes over too
        return False


def _own_lines() -> list[str]:
    return decode(own_file().read_bytes(), own_file()).splitlines() if own_file().exists() else []


def _accepts_new(host: Host, shown: str, access: Access) -> bool:
    if access.accept_new_host_key or host.strict == "accept-new" or host.takes_any_key:
        return True
    if not access.ask or host.batch or host.strict != "ask":
        return False
    answer = access.ask(f"The host key of {host.key_name} is new: {shown}\nTrust it? (yes/no) ", False)
    return answer.strip().lower() in ("yes", "y")


def _read(file: Path, key_name: str) -> Iterator[Known]:
    """Reads a host's keys from a known_hosts file. paramiko's reader raises on markers, and knows no patterns."""
    try:
        lines = decode(file.read_bytes(), file).splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return
    for number, line in enumerate(lines, 1):
        words = line.split()
        revoked, authority = (words[:1] == [marker] for marker in ("@revoked", "@cert-authority"))
        if revoked or authority:
            words = words[1:]
        if len(words) >= 3 and not words[0].startswith(("#", "@")) and _matches(words[0], key_name.lower()):
            yield Known(words[1], words[2], revoked, file, number, authority)


def _matches(patterns: str, name: str) -> bool:
    if patterns.startswith("|1|"):
        try:
            salt, hashed = map(base64.b64decode, patterns.split("|")[2:])
        except (ValueError, binascii.Error):
            return False
        return hmac.digest(salt, name.encode(), "sha1") == hashed
    hits = [
        pattern
        for pattern in patterns.lower().split(",")
        if re.fullmatch(re.escape(pattern.lstrip("!")).replace(r"\*", ".*").replace(r"\?", "."), name)
    ]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)
