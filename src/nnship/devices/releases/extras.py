"""What a release holds beyond its bundle: the environment script, and the means to check itself."""

import hashlib
import re
from shlex import quote

from nnship import __version__
from nnship.bundle.application import ShippedApplication
from nnship.bundle.launch import SERVICE_SCRIPT, environment_script, service_script
from nnship.devices.releases.history import FORMAT
from nnship.devices.releases.shipment import OURS, Shipment
from nnship.results.release import ReleaseRecord

DATA = "data"  # in the prefix
ENVIRONMENT = "env.sh"
RECORD = f"{OURS}/release.json"
VERIFY = f"{OURS}/verify.sh"
VERIFIED = "checked every file"
SUMS = f"{OURS}/SHA256SUMS"
_BESIDE_RELEASES = f'"${{NNSHIP_RELEASE%/*/*}}/{DATA}"'


def record_of(shipment: Shipment, previous: str | None) -> ReleaseRecord:
    """A new release's record, before anything has been run."""
    return {
        "schema": FORMAT,
        "nnship": __version__,
        "board": shipment.board.to_json(),
        "bundle_sha256": shipment.sha256,
        "content": shipment.content,
        "previous": previous,
        "runtime": shipment.runtime,
        "application": shipment.application.to_json() if shipment.application else None,
    }


def extras(shipment: Shipment, folder: str) -> dict[str, bytes]:
    """The files that are added to a bundle. They name its `folder`, which a sourced script cannot find itself."""
    application = shipment.application
    script = f"# Source this to use the release: . ./{ENVIRONMENT}\n"
    script += environment_script(quote(folder), _BESIDE_RELEASES, application)
    made = {} if ENVIRONMENT in shipment.files else {ENVIRONMENT: script.encode(errors="surrogateescape")}
    if application and application.service:
        made[SERVICE_SCRIPT] = service_script(application, _BESIDE_RELEASES).encode()
    sums = {name: entry["sha256"] for name, entry in shipment.files.items() if "sha256" in entry}
    sums |= {name: hashlib.sha256(data).hexdigest() for name, data in made.items()}
    listing = "".join(f"{sha256}  ./{name}\n" for name, sha256 in sums.items())
    return made | {SUMS: listing.encode(), VERIFY: _verifier(shipment, len(sums)).encode()}


def environment(folder: str, application: ShippedApplication | None = None) -> str:
    """Shell code that makes the release in `folder` the one in use, even while that is being staged."""
    prefix = re.sub(rf"/(releases|{re.escape(OURS)}/work)/[^/]+$", "", folder)
    return environment_script(quote(folder), quote(f"{prefix}/{DATA}"), application)


def _verifier(shipment: Shipment, count: int) -> str:
    lines = ["# Run in the release's folder. Names each file that is not as it was sent."]
    for name, entry in shipment.files.items():
        path, complaint = quote(f"./{name}"), f"printf '%s: FAILED\\n' {quote(f'./{name}')}"
        if "link" in entry:
            lines.append(f'[ "$(readlink {path})" = {quote(entry["link"])} ] || {complaint}')
        elif entry["executable"]:
            lines.append(f"[ -x {path} ] || {complaint}")
    lines += [
        f"results=$(LC_ALL=C sha256sum -c {SUMS} 2>/dev/null)",
        "set -f; count=0; IFS='\n'",
        "for line in $results; do count=$((count + 1))",
        '[ "${line%: OK}" != "$line" ] || printf \'%s\\n\' "$line"; done',
        f"[ $count = {count} ] && echo {VERIFIED}",
    ]
    return "".join(f"{line}\n" for line in lines)
