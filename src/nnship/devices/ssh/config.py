"""What the user's ssh would do for a destination. `ssh -G` answers, since only it knows Include and Match."""

import ipaddress
import os
import pwd
import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from nnship.config.text_files import decode
from nnship.devices.link import CONNECT_SECONDS, Access
from nnship.errors import InputError
from nnship.paths import expanded, user_name

URL_PREFIX = "ssh://"
_FORMS = "give [user@]host[:port], [user@][IPv6 address]:port, an ssh config alias, or adb:SERIAL"
_MOST_HOPS = 8
# Settings that change how the connection is made or trusted, and that paramiko cannot follow.
_OPENSSH_ONLY = ("bindaddress", "bindinterface", "knownhostscommand", "proxyusefdpass", "revokedhostkeys")
_DEFAULT_KEYS = ("~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519")


@dataclass(frozen=True)
class Destination:
    host: str
    user: str | None = None
    port: int | None = None


@dataclass(frozen=True)
class Host:
    hostname: str
    port: int
    user: str
    key_name: str  # what known_hosts calls it
    known_hosts: tuple[Path, ...]
    strict: str  # StrictHostKeyChecking
    identities: tuple[Path, ...]
    identities_only: bool
    agent: str | None
    batch: bool
    timeout: float | None
    jumps: tuple[str, ...]
    proxy_command: str | None
    alias: str = ""  # what the user calls it
    control_path: str | None = None  # the socket of the user's own master connection
    has_token: bool = False  # a smart card holds a key
    needs_openssh: bool = False
    forgets_keys: bool = False  # the config takes any new key, and keeps none

    def connect_seconds(self, access: Access) -> float:
        return access.timeout or self.timeout or CONNECT_SECONDS

    @property
    def takes_any_key(self) -> bool:
        return self.strict in ("no", "off", "false")

    def __str__(self) -> str:
        return f"{self.user}@{self.key_name}"


def parse_destination(text: str) -> Destination:
    user, _, place = text.removeprefix(URL_PREFIX).rpartition("@")
    if ":" in user:
        raise InputError("a device's address must not hold a password", "put it in NNSHIP_SSH_PASSWORD, or use a key")
    found = re.fullmatch(r"\[([^\]]+)\](?::(\d+))?|([^:]+)(?::(\d+))?", place)
    host, port = (found[1] or found[3], found[2] or found[4]) if found else (place, None)
    # These words can end up in the user's ProxyCommand, which a shell reads.
    plain = all(re.fullmatch(r"(\w[\w.%+:@-]*|::[\w:.%]*)?", word) for word in (user, host))
    if not host or not plain or (":" in host and not _is_ipv6(host)) or not 0 < int((port or "22")[:9]) < 65536:
        raise InputError(f"'{text[:200]}' is not the address of a device", _FORMS)
    return Destination(host, user or None, int(port) if port else None)


def resolve(destination: Destination, config: Path | None) -> Host:
    options = _ask_ssh(destination, config) if has_ssh() else _read_config(destination, config)

    def one(name: str, default: str = "") -> str:
        value = options.get(name, [default])[0]
        return "" if value.lower() == "none" else value

    hostname, port, user = one("hostname"), int(one("port", "22")), one("user", user_name())
    tokens = {"%": "%", "h": hostname, "n": destination.host, "p": str(port), "r": user}
    tokens |= {"d": str(Path.home()), "u": user_name()}

    def expand(value: str) -> str:
        return re.sub("%(.)", lambda token: tokens.get(token[1], token[0]), value)

    def path(value: str) -> Path:
        return Path(os.path.expanduser(os.path.expandvars(expand(value))))

    known = (one("userknownhostsfile", "~/.ssh/known_hosts"), one("globalknownhostsfile", "/etc/ssh/ssh_known_hosts"))
    agent, strict = one("identityagent", "SSH_AUTH_SOCK"), one("stricthostkeychecking", "ask").lower()
    return Host(
        hostname,
        port,
        user,
        key_name=one("hostkeyalias") or (hostname if port == 22 else f"[{hostname}]:{port}"),
        # ssh -G joins the paths with spaces and does not quote them.
        known_hosts=tuple(path(name) for names in known for name in re.split(r" (?=[/~%])", names) if name),
        strict=strict,
        identities=tuple(map(path, options.get("identityfile", _DEFAULT_KEYS))),
        identities_only=one("identitiesonly") == "yes",
        agent=os.environ.get(agent) if agent == "SSH_AUTH_SOCK" else str(path(agent)) if agent else None,
        batch=one("batchmode") == "yes",
        timeout=float(one("connecttimeout") or 0) or None,
        jumps=tuple(filter(None, expand(one("proxyjump")).split(","))),
        proxy_command=expand(one("proxycommand")) or None,
        alias=destination.host,
        control_path=one("controlpath") or None,
        has_token=bool(one("pkcs11provider")),
        needs_openssh=any(one(name) not in ("", "no") for name in _OPENSSH_ONLY),
        forgets_keys=known[0] in ("", os.devnull) and strict not in ("ask", "yes", "true"),
    )


def hosts_on_the_way(destination: Destination, config: Path | None, identity: Path | None = None) -> list[Host]:
    """The jump hosts, and then the destination. As in ssh, only the first jump host's own ProxyJump counts."""
    hosts = [resolve(destination, config)]
    if identity:
        hosts[0] = replace(hosts[0], identities=(identity, *hosts[0].identities))
    for _ in range(_MOST_HOPS):
        if not (jumps := hosts[0].jumps):
            return hosts
        hosts[:0] = [resolve(parse_destination(jump), config) for jump in jumps]
    raise InputError(f"the ProxyJump of {hosts[0].alias} leads in a circle", "correct the ssh config")


def has_ssh() -> bool:
    """Whether OpenSSH's client can run. It refuses a uid with no passwd entry, as in many CI containers."""
    try:
        return bool(shutil.which("ssh") and pwd.getpwuid(os.getuid()))
    except KeyError:
        return False


def ssh_arguments(destination: Destination, config: Path | None) -> list[str]:
    given = {"-F": config, "-l": destination.user, "-p": destination.port}
    return [*(str(word) for pair in given.items() if pair[1] for word in pair), "--", destination.host]


def _ask_ssh(destination: Destination, config: Path | None) -> dict[str, list[str]]:
    argv = ["ssh", "-G", *ssh_arguments(destination, config)]
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="surrogateescape", timeout=60
        )
    except subprocess.TimeoutExpired:
        raise InputError("ssh took over 60 s to read its config", "check the `Match exec` lines in it") from None
    if done.returncode:
        raise InputError(f"ssh cannot read its config: {' '.join(done.stderr.split())}", "correct the ssh config")
    options: dict[str, list[str]] = {}
    for line in done.stdout.splitlines():
        name, _, value = line.partition(" ")
        options.setdefault(name, []).append(value)
    return options


def _read_config(destination: Destination, config: Path | None) -> dict[str, list[str]]:
    import paramiko

    path = config or expanded("~/.ssh/config")
    text = decode(path.read_bytes(), path) if path.is_file() else ""
    hint = "install OpenSSH's client (openssh-client), which nnship then asks"
    if re.search(r"^\s*(include|match)\b", text, re.I | re.M):
        raise InputError(f"{path} uses Include or Match, and this host has no ssh to read them", hint)
    os.environ.setdefault("LOGNAME", user_name())  # paramiko asks for it, and fails for a uid with no name
    try:
        found = dict(paramiko.SSHConfig.from_text(text).lookup(destination.host))
    except paramiko.SSHException as error:
        raise InputError(f"cannot read {path}: {error}", hint) from None
    found |= {name: str(value) for name, value in (("user", destination.user), ("port", destination.port)) if value}
    return {name: value if isinstance(value, list) else [value] for name, value in found.items() if value}


def _is_ipv6(host: str) -> bool:
    try:
        return bool(ipaddress.IPv6Address(host))
    except ValueError:
        return False
