"""Looking after the host: what it lacks, a shell in its toolchain, and freeing its caches."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from docker.errors import APIError

from nnship import paths
from nnship.abi import Abi
from nnship.boards.catalog import load_profile
from nnship.build.origins import ask_origins
from nnship.cache import Area, all_locked, folders_to_clean
from nnship.debian import mirror
from nnship.engines import capacity, containers, volumes
from nnship.engines.choose import choose_engine
from nnship.engines.engine import Command
from nnship.engines.host_engine import without_network
from nnship.fetch import gathered
from nnship.files import files_below
from nnship.paths import expanded
from nnship.plan.plan import Plan, make_plan
from nnship.progress import Progress
from nnship.results.host import CheckRow, CheckStatus
from nnship.workflows.build import bundle_folder

_DISK_GB = 4


@dataclass(frozen=True)
class Check:
    name: str
    status: CheckStatus
    detail: str
    remedy: str = ""

    def to_json(self) -> CheckRow:
        return {"name": self.name, "status": self.status, "detail": self.detail, "remedy": self.remedy}


def examine_host() -> Iterator[Check]:
    def check(name: str, fine: bool, detail: str, remedy: str, otherwise: CheckStatus = "missing") -> Check:
        return Check(name, "ok", detail) if fine else Check(name, otherwise, detail, remedy)

    supported = sys.platform == "linux" and Abi.of_host() in (Abi.AMD64, Abi.ARM64)
    system = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    yield check("system", supported, system, "use Linux on x86-64 or arm64")
    if not supported:
        return
    client = containers.connect()
    refused = os.path.exists("/var/run/docker.sock") and not os.access("/var/run/docker.sock", os.W_OK)
    absent = f"{containers.why_none()}; the host engine is used"
    engine = f"containers, version {client.version()['Version']}" if client else absent
    yield check(
        "engine",
        bool(client),
        engine,
        "sudo usermod -aG docker $USER" if refused else "optional: install Docker",
        "warning",
    )
    if not client:
        cut = bool(without_network())
        detail = "compiles have no network" if cut else "user namespaces are off, so compiles keep the network"
        yield check("isolation", cut, detail, "use Docker, or allow unprivileged user namespaces", "warning")
    offline = gathered.part(gathered.PACKAGES)
    address = str(offline or "") or mirror.configured_mirror() or (None if client else mirror.debians_own())
    detail = mirror.without_passwords(address or ("the one in Debian's image" if client else "none is configured"))
    yield check("Debian mirror", bool(address or client), detail, f"export {mirror.SETTING}=ADDRESS")
    if address:
        yield from _origin_checks()
    if not client and not offline:
        yield check("apt", bool(shutil.which("apt-get")), "downloads the toolchain", "install Docker or Podman")
    existing = next(folder for folder in (paths.cache(), *paths.cache().parents) if folder.exists())
    writable = existing.is_dir() and os.access(existing, os.W_OK)
    yield check("cache", writable, str(paths.cache()), "export NNSHIP_CACHE=FOLDER")
    free = shutil.disk_usage(existing).free / 2**30
    yield check(
        "disk", free >= _DISK_GB, f"{free:.0f} GB free; a first build takes up to {_DISK_GB}", "nnship clean --all"
    )
    room = capacity.host_capacity()
    detail = f"{room.cores:g} cores and {room.memory / 2**30:.1f} GB allow {capacity.jobs_for(room)} jobs"
    yield check("memory", room.memory >= capacity.MEMORY_A_JOB, detail, "add memory or swap", "warning")
    ssh = shutil.which("ssh")
    detail = (
        f"{ssh} reads the ssh config" if ssh else "with no ssh client, Include and Match in its config cannot be read"
    )
    yield check("ssh", bool(ssh), detail, "optional: sudo apt install openssh-client", "warning")


def _origin_checks() -> Iterator[Check]:
    """Each origin of each source of the default build. A source is fine if the first has it."""
    plan, given = make_plan(load_profile("rpi4")), os.environ.get(gathered.SETTING)
    local = expanded(given) if given else None
    with ThreadPoolExecutor() as pool:  # behind a firewall, each takes its whole time-out
        asked = list(pool.map(lambda source: ask_origins(source, plan.toolchain.suite, local), plan.sources))
    for source, answers in zip(plan.sources, asked, strict=True):
        causes = list(answers.values())
        detail = "; ".join(f"{origin}: {cause or 'has it'}" for origin, cause in answers.items())
        remedy = f"check the network, or put its archive in a folder and export {gathered.SETTING}=FOLDER"
        yield Check(f"source of {source.name}", "warning" if causes[0] else "ok", detail, remedy if all(causes) else "")


def open_shell(plan: Plan, wanted: str, argv: Sequence[str], progress: Progress) -> int:
    """Runs `argv` in the working directory, with the cross compiler set up, and the board's bundle if it is built."""
    engine = choose_engine(plan.toolchain, wanted)
    engine.prepare(progress)
    environment = {
        "CC": plan.toolchain.tool("gcc"),
        "CXX": plan.toolchain.tool("g++"),
        "TERM": os.environ.get("TERM", "dumb"),
    }
    bundle = next((path for path in bundle_folder(plan).glob("nnship-*") if path.is_dir()), None)
    if bundle:
        environment |= {
            "NNSHIP_BUNDLE": str(bundle),
            "CMAKE_PREFIX_PATH": str(bundle),
            "PKG_CONFIG_PATH": f"{bundle}/lib/pkgconfig",
        }
    progress.note(
        f"Engine: {engine.name}; the compiler is $CXX" + (", and the bundle is in $NNSHIP_BUNDLE" if bundle else "")
    )
    return engine.interact(Command(argv, Path.cwd(), readable=[bundle] if bundle else [], environment=environment))


def clean(everything: bool, dry: bool, progress: Progress) -> dict[str, int]:
    """Empties the caches, once builds that are under way have ended. Returns the bytes freed in each place."""
    folders = folders_to_clean(everything)
    freed = {str(folder): sum(path.lstat().st_size for path in files_below(folder)) for folder in folders}
    if not dry and Area.LOCKS.path().is_dir():
        with all_locked(progress):
            for folder in folders:
                shutil.rmtree(folder)
    return freed | (_remove_images(dry) if everything else {})


def _remove_images(dry: bool) -> dict[str, int]:
    client, freed = containers.connect(), {}
    if client is None:
        return {}
    with containers.engine_errors():
        if not dry:
            volumes.drop_volumes(client, everything=True)
        for image in client.api.images(filters={"label": f"{containers.LABEL}=image"}):
            # Images that users built on ours inherit the label.
            for tag in (
                tag
                for tag in image["RepoTags"] or ()
                if tag.split("/")[-1].startswith(("nnship-toolchain:", "nnship-debian:"))
            ):
                with suppress(APIError):  # still in use
                    if not dry:
                        client.api.remove_image(tag)
                    freed[tag] = image["Size"]
    return freed
