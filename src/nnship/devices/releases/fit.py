"""Whether a live board can take a bundle. Nothing has been sent yet."""

from collections.abc import Collection

from nnship.boards.systems import is_older
from nnship.bundle.layout import LITERT_NATIVE_RUNNER, LITERT_RUNNER, NNAPI_RUNNER
from nnship.devices.probe.facts import Facts
from nnship.devices.probe.profiles import live_profile
from nnship.devices.releases.shipment import Shipment
from nnship.errors import DeviceError

_WITHOUT_LINKS = ("vfat", "exfat", "msdos")
_SHARED_MEMORY, _PYTHON = "writable /dev/shm", "python3"


def check_fit(name: str, facts: Facts, shipment: Shipment) -> None:
    live, wanted = live_profile(name, facts), shipment.board
    problems = []
    if live.abi != wanted.abi:
        problems.append(f"its userland is {live.abi}, whatever `uname -m` says, and the bundle is {wanted.abi}")
    elif is_older(live, wanted) or live.page_size > wanted.page_size:
        # The files may need less than their profile promises.
        from nnship.audit.audit import audit

        problems += [f"{each.file}: {each.message}" for each in audit(shipment.root, live).findings[:10]]
    if live.abi == wanted.abi and live.android_api < wanted.android_api:
        problems.append(f"its API level is {live.android_api}, and the bundle needs {wanted.android_api}")
    if lacking := [feature for feature in wanted.features if feature not in facts.features]:
        problems.append(f"its CPU lacks {', '.join(lacking)}")
    if problems:
        raise DeviceError(
            "\n  ".join([f"{name} cannot run the bundle for {wanted.name}:", *problems]),
            "`probe` names the profile that matches it, or writes one",
        )
    if lacking_for(shipment.files, facts) == _SHARED_MEMORY:
        raise DeviceError(
            f"{name} has no {_SHARED_MEMORY}, which the component nnapi-client needs",
            "mount a tmpfs there, or leave that component and --via nnapi out",
        )
    _check_python(name, facts, shipment)


def lacking_for(files: Collection[str], facts: Facts) -> str | None:
    """What the board lacks for the runners among these files."""
    if NNAPI_RUNNER in files and not facts.shared_memory:
        return _SHARED_MEMORY
    if LITERT_RUNNER in files and LITERT_NATIVE_RUNNER not in files and not facts.python:
        return _PYTHON
    return None


def _check_python(name: str, facts: Facts, shipment: Shipment) -> None:
    application, wanted = shipment.application, shipment.board.python
    if application and application.python_path:
        needs, fits = f"{application.name} is built for Python {wanted}", facts.python == wanted
    elif "pyarmnn" in shipment.board.components:
        needs, fits = "the component pyarmnn needs Python", bool(facts.python)
    else:
        needs = "the component litert needs Python on a board of this kind"
        fits = lacking_for(shipment.files, facts) != _PYTHON
    if fits:
        return
    if facts.python:
        raise DeviceError(
            f"{needs}, and {name} has Python {facts.python}",
            f"build with the board's --os, or with `python: {facts.python}` in its profile",
        )
    virtual = "; the virtual board has it after `virtual --stop` and `virtual --systemd`" if facts.emulated else ""
    raise DeviceError(f"{needs}, and {name} has no python3", f"install python3 there{virtual}")


def check_place(name: str, facts: Facts) -> None:
    if missing := [tool for tool in ("tar", "sha256sum") if tool in facts.missing_tools]:
        raise DeviceError(f"{name} has no {' and no '.join(missing)}", "install BusyBox there, or tar and coreutils")
    faults = {
        "is mounted noexec, so no program can run from it": "noexec" in facts.mount_options,
        "is mounted read-only": "ro" in facts.mount_options,
        f"is {facts.mount_type}, which has no symbolic links": facts.mount_type in _WITHOUT_LINKS,
    }
    if fault := next((text for text, found in faults.items() if found), None):
        raise DeviceError(
            f"{name} cannot hold releases in {facts.prefix}: {facts.mount_point} {fault}",
            "choose another folder with --prefix",
        )
