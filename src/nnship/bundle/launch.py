"""Starting a release's programs: their environment, the script that runs the service, and its systemd unit."""

import re
from collections.abc import Sequence
from shlex import quote

from nnship.bundle.application import ShippedApplication
from nnship.bundle.layout import PYTHON_FOLDER

SERVICE_SCRIPT = ".nnship/service.sh"
_ONE_PROGRAM = re.compile(r"(?!(exec|cd|\.) )[\w./-]+( [^;&|()`\n]*)?")


def environment_script(release: str, data: str, application: ShippedApplication | None) -> str:
    """Shell code that makes a release the one in use. `release` and `data` are shell words for the two folders."""
    python = f"$NNSHIP_RELEASE/{PYTHON_FOLDER}"
    lines = [
        f"export NNSHIP_RELEASE={release}",
        f"export NNSHIP_DATA={data}",
        '[ -d "$NNSHIP_DATA" ] || mkdir -p "$NNSHIP_DATA" || true',
        'export PATH="$NNSHIP_RELEASE/bin:$PATH"',
        'export LD_LIBRARY_PATH="$NNSHIP_RELEASE/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"',
        f'[ ! -d "{python}" ] || export PYTHONPATH="{python}${{PYTHONPATH:+:$PYTHONPATH}}"',
        '[ ! -e "$NNSHIP_RELEASE/lib/libonnxruntime.so" ] || export ORT_DISABLE_TELEMETRY=1',
    ]
    if application and application.python_path:
        folders = ":".join(f'"$NNSHIP_RELEASE"/{quote(folder)}' for folder in application.python_path)
        lines.append(f'PYTHONPATH={folders}"${{PYTHONPATH:+:$PYTHONPATH}}"')
        lines.append("export PYTHONPATH PYTHONUNBUFFERED=1 ORT_DISABLE_TELEMETRY=1")
    return "".join(f"{line}\n" for line in lines)


def service_script(application: ShippedApplication, data: str) -> str:
    """The text of SERVICE_SCRIPT. The command is here and not in the unit, so it changes with `current`."""
    command = application.service.strip()
    # With no shell in between, systemd's main process is the program itself.
    command = f"exec {command}" if _ONE_PROGRAM.fullmatch(command) else command
    return (
        '# Runs the service in this release.\ncd -P "${0%/*}/.." || exit\n'
        + environment_script('"$PWD"', data, application)
        + f"set -- sh -ec {quote(command)}\n"
        # printf would otherwise keep its lines from the journal until 4 KB had gathered.
        + 'if command -v stdbuf >/dev/null; then set -- stdbuf -oL "$@"; fi\nexec "$@"\n'
    )


def unit_text(name: str, release: str, identifier: str, system: bool, settings: Sequence[str] = ()) -> str:
    """A unit that runs SERVICE_SCRIPT in the folder `release`. `settings` are more lines for [Service]."""
    script = re.sub(r'["\\]', r"\\\g<0>", f"{release}/{SERVICE_SCRIPT}").replace("%", "%%").replace("$", "$$")
    lines = [
        *("[Unit]", f"Description={name}", *(["After=network.target"] if system else [])),
        "StartLimitIntervalSec=0",  # a board with nobody near it must never give up
        *("", "[Service]", f'ExecStart=/bin/sh "{script}"', "Restart=always", "RestartSec=2", "TimeoutStopSec=20"),
        *(f"SyslogIdentifier={identifier}", *settings),
        *("", "[Install]", f"WantedBy={'multi-user' if system else 'default'}.target"),
    ]
    return "".join(f"{line}\n" for line in lines)
