"""A release as a Debian package. dpkg-deb packs it, and the same release always gives the same bytes."""

import hashlib
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from nnship import versions
from nnship.bundle.installed import SystemPackage, add_file
from nnship.bundle.launch import unit_text
from nnship.errors import BuildError
from nnship.files import files_below

_EPOCH = 315_532_800  # 1980; Debian's archive tools refuse much older times
# The first GCC whose libstdc++ has each GLIBCXX version.
_GCC = {"3.4.25": "8", "3.4.28": "10", "3.4.29": "11", "3.4.30": "12", "3.4.32": "13.2", "3.4.33": "14"}
_HAS_SYSTEMD = "[ -d /run/systemd/system ]"
_SET_UP_SERVICE = """getent passwd {account} >/dev/null ||
    useradd --system --user-group --no-create-home --home-dir {data} --shell /usr/sbin/nologin {account}
for group in audio dialout gpio i2c render spi video; do
    if getent group $group >/dev/null; then usermod -a -G $group {account}; fi
done
mkdir -p {data}
chown {account}: {data}
if deb-systemd-helper --quiet was-enabled {unit}; then verb=enable; else verb=update-state; fi
deb-systemd-helper $verb {unit} >/dev/null || true
if {has_systemd}; then
    systemctl daemon-reload || true
    deb-systemd-invoke start {unit} || true
fi"""


def write_deb(package: SystemPackage, maintainer: str, dpkg_deb: Sequence[str], tree: Path, path: Path) -> None:
    """`tree` is a folder to work in, and `dpkg_deb` the command line that starts that program."""
    package.lay_out(tree)
    if package.is_service:
        account = [f"User={_account(package)}"]
        unit = unit_text(package.name, package.folder, package.name, system=True, settings=account)
        add_file(tree, f"usr/lib/systemd/system/{package.name}.service", unit)
    files = [file for file in files_below(tree) if not file.is_symlink()]
    sums = (
        f"{hashlib.md5(it.read_bytes(), usedforsecurity=False).hexdigest()}  {it.relative_to(tree)}\n" for it in files
    )
    add_file(tree, "DEBIAN/md5sums", "".join(sums))
    add_file(tree, "DEBIAN/control", _control(package, maintainer, sum(-(-it.stat().st_size // 1024) for it in files)))
    for name, text in _scripts(package).items():
        add_file(tree, f"DEBIAN/{name}", f"#!/bin/sh\nset -e\n{text}\n", executable=True)
    for parent, folders, names in os.walk(tree):
        os.chmod(parent, 0o755)
        for name in (".", *folders, *names):
            os.utime(Path(parent, name), (_EPOCH, _EPOCH), follow_symlinks=False)
    # Every dpkg reads gzip, and a small board unpacks it several times faster than xz.
    argv = [*dpkg_deb, "--root-owner-group", "-Zgzip", "-z6", "--build", str(tree), str(path)]
    environment = {"PATH": os.environ.get("PATH", os.defpath), "TMPDIR": str(tree.parent), "LC_ALL": "C"}
    done = subprocess.run(argv, env=environment | {"SOURCE_DATE_EPOCH": str(_EPOCH)}, capture_output=True, text=True)
    if done.returncode:
        raise BuildError(
            f"dpkg-deb could not pack {package.name}: {done.stderr.strip()[-400:]}",
            "it needs GNU tar, and room in the cache",
        )


def _control(package: SystemPackage, maintainer: str, kilobytes: int) -> str:
    board = package.board
    depends = [f"libc6 (>= {board.glibc})"]
    if not (package.root / "lib/libstdc++.so.6").exists():
        gcc = [gcc for glibcxx, gcc in _GCC.items() if versions.at_most(glibcxx, board.libstdcxx)]
        depends.append(f"libstdc++6 (>= {gcc[-1]})" if gcc else "libstdc++6")
    if package.is_python:
        depends += [f"python3 (>= {board.python}~)", f"python3 (<< 3.{versions.parts(board.python)[1] + 1})", "zlib1g"]
    if package.is_service:
        depends += ["init-system-helpers", "passwd"]
    title = f"{package.name}, with Arm NN" if package.application else "Arm NN and Compute Library"
    fields = {
        "Package": package.name,
        "Version": package.version,
        "Architecture": board.abi.spec.debian_arch,
        "Maintainer": maintainer or f"The maintainers of {package.name} <root@localhost>",
        "Installed-Size": kilobytes,
        "Depends": ", ".join(depends),
        "Section": "misc",
        "Priority": "optional",
        "Description": f"{title}\n Built by nnship for {board.name}, and installed in {package.folder}.",
    }
    return "".join(f"{name}: {value}\n" for name, value in fields.items())


def _scripts(package: SystemPackage) -> dict[str, str]:
    unit, configure, before_removal, after_removal = f"{package.name}.service", [f"mkdir -p {package.data}"], [], []
    purge = [f"rm -rf {package.data}"]
    if package.is_python:
        # The service's account cannot write bytecode there. Every version's files have one time, so none may be kept.
        configure.append(f"python3 -m compileall -qq -f {package.folder} >/dev/null 2>&1 || true")
    if package.is_service:
        values = {"account": _account(package), "data": package.data, "unit": unit, "has_systemd": _HAS_SYSTEMD}
        configure.append(_SET_UP_SERVICE.format(**values))
        before_removal.append(f"if {_HAS_SYSTEMD}; then deb-systemd-invoke stop {unit} || true; fi")
        after_removal.append(f"if {_HAS_SYSTEMD}; then systemctl daemon-reload || true; fi")
        purge.append(f"deb-systemd-helper purge {unit} >/dev/null || true")
    before_removal.append(
        f"[ ! -d {package.folder} ] || find {package.folder} -name __pycache__ -prune -exec rm -rf {{}} +"
    )
    return {
        "postinst": "\n".join(configure),
        "prerm": "\n".join(before_removal),
        "postrm": "\n".join(['if [ "$1" = purge ]; then', *purge, "fi", *after_removal]),
    }


def _account(package: SystemPackage) -> str:
    """Debian starts the name of a new system account with an underscore, so that it is nobody's login."""
    return f"_{package.name[:31]}"
