"""The bill of materials of a release with an application: the bundle's, with the wheels and Debian's packages."""

import json
import uuid
from collections.abc import Mapping, Sequence
from email.parser import HeaderParser
from pathlib import Path
from urllib.parse import quote

from nnship.build.application.libraries import DebianPackage
from nnship.build.application.wheels import SITE, UnpackedWheel
from nnship.bundle import manifest
from nnship.bundle.sbom import Json
from nnship.files import digest


def make(
    bundle: Path, name: str, version: str, wheels: Sequence[UnpackedWheel], debians: Mapping[DebianPackage, list[str]]
) -> bytes:
    """`debians` holds each package in use, with its libraries that are shipped."""
    bill: Json = json.loads((bundle / manifest.SBOM).read_bytes())
    added = [*map(_wheel, wheels), *(_debian(package, shipped) for package, shipped in debians.items())]
    runtime = bill["metadata"]["component"]
    itself = {"type": "application", "bom-ref": "application", "name": name} | ({"version": version} if version else {})
    bill["metadata"]["component"] = itself
    bill["components"] = [runtime | {"type": "library"}, *bill["components"], *added]
    bill["dependencies"].append({"ref": "application", "dependsOn": [each["bom-ref"] for each in (runtime, *added)]})
    bill["serialNumber"] = uuid.uuid5(uuid.NAMESPACE_OID, digest([itself, bill["components"]])).urn
    return (json.dumps(bill, indent=1) + "\n").encode()


def _wheel(wheel: UnpackedWheel) -> Json:
    reference, site = f"application/python/{wheel.name}", wheel.folder / SITE
    found: Json = {
        "type": "library",
        "bom-ref": reference,
        "name": wheel.name,
        "version": wheel.version,
        "purl": f"pkg:pypi/{wheel.name}@{quote(wheel.version)}",
        "hashes": [{"alg": "SHA-256", "content": wheel.sha256}],
    }
    for path in site.glob("*.dist-info/METADATA"):
        about = HeaderParser().parsestr(path.read_text("utf-8", "replace"))
        classified = [it.rpartition(" :: ")[2] for it in about.get_all("Classifier", ()) if it.startswith("License ::")]
        # The field License often holds the whole text.
        names = classified or [it for it in about.get_all("License", ()) if 0 < len(it) < 80 and it != "UNKNOWN"]
        if expression := about["License-Expression"]:
            found["licenses"] = [{"expression": expression}]
        elif names:
            found["licenses"] = [{"license": {"name": each}} for each in names]
    return found | _holding(reference, sorted(path.name for path in site.glob("*.libs/*")))


def _debian(package: DebianPackage, shipped: list[str]) -> Json:
    reference = f"application/debian/{package.name}"
    qualifiers = f"arch={package.architecture}&distro={package.suite}&upstream={quote(package.source)}"
    return {
        "type": "library",
        "bom-ref": reference,
        "name": package.name,
        "version": package.version,
        "purl": f"pkg:deb/debian/{quote(package.name)}@{quote(package.version)}?{qualifiers}",
    } | _holding(reference, shipped)


def _holding(parent: str, libraries: Sequence[str]) -> Json:
    nested = [{"type": "library", "bom-ref": f"{parent}/{name}", "name": name} for name in libraries]
    return {"components": nested} if nested else {}
