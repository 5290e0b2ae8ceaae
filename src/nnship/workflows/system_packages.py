"""build --format: a finished release as a .deb or a container image."""

from dataclasses import replace
from pathlib import Path

from nnship.boards.profile import Profile
from nnship.build.application.settings import Application
from nnship.bundle import deb, oci
from nnship.bundle.installed import SystemPackage
from nnship.cache import scratch
from nnship.devices.debian_programs import host_program
from nnship.errors import InputError
from nnship.files import sha256_file
from nnship.progress import Progress
from nnship.workflows.build import Bundle, publish


def check_format(kind: str, board: Profile, application: Application | None) -> None:
    """Raises unless the board's release can have that format. Ask before the build."""
    if board.abi.is_android:
        raise InputError(f"{board.name} is Android, which takes no {kind} package", "leave --format out")
    if kind == "oci":
        oci.base_suite(board, bool(application and application.is_python))


def publish_package(
    kind: str, bundle: Bundle, application: Application | None, version: str, out: Path, progress: Progress
) -> Bundle:
    """Writes the release to the folder `out` in that format, with its SBOM. `version` may be empty."""
    package = SystemPackage.of(bundle.root, version)
    with scratch() as work, progress.step(f"Packing {package.name} {package.version} for {bundle.board} as {kind}"):
        if kind == "deb":
            path = work / f"{bundle.root.name}_{package.version}_{package.board.abi.spec.debian_arch}.deb"
            dpkg_deb = host_program("bookworm", "dpkg", "usr/bin/dpkg-deb", progress)
            deb.write_deb(package, application.maintainer if application else "", dpkg_deb, work / "tree", path)
        else:
            oci.write_oci(package, work, path := work / f"{bundle.root.name}.oci.tar", progress)
        published = publish(replace(bundle, path=path, sha256=sha256_file(path)), out)
    if kind == "deb" and not version:
        progress.note("warning: apt cannot tell which build is newer; give --package-version or `application.version`")
    if provided := application.provided if application else ():
        lacks = "the image lacks" if kind == "oci" else "the package does not depend on"
        progress.note(f"warning: {lacks} what `application.provided` names: {', '.join(provided)}")
    return published
