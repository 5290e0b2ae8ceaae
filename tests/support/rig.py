"""The virtual board as tests use it, and bundles that differ from the real one."""

import hashlib
import json
import random
import shlex
import shutil
import subprocess
import time
from contextlib import suppress

from nnship.bundle import manifest, pack
from nnship.bundle.layout import RUNNER
from nnship.devices.connect import connect
from nnship.devices.inventory import Entry
from nnship.devices.link import Access
from nnship.devices.virtual.board import VirtualBoard
from nnship.errors import DeviceError
from support.waiting import until

PATIENT = 300  # seconds to connect; a loaded machine is no failure


class Rig:
    def __init__(self, folder, profile):
        self.machine, self.profile = VirtualBoard(folder), profile
        self.key = folder / "key"
        self.ports = {}
        self._root = None

    def power_on(self, systemd=False):
        self.ports = self.machine.start(self.profile, adb=not systemd, tied=True, systemd=systemd).ports
        self._root = self.connect("root@virtual")

    def power_off(self):
        self.machine.cut_power()
        self._root.close()

    def reboot(self):
        """From within, which only the board with systemd can."""
        ask = "cat /proc/sys/kernel/random/boot_id"
        before = self.root(f"{ask}; systemd-run --quiet --no-block --on-active=1 --timer-property=AccuracySec=1 reboot")

        def is_back():
            self._root.close()
            time.sleep(2)
            with suppress(DeviceError):
                self._root = connect(Entry("root@virtual", "root@virtual"), Access(30))
                return self.root(ask) != before

        until(is_back, 1800)

    def connect(self, address):
        return connect(Entry(address, address), Access(PATIENT))

    def root(self, script):
        done = self._root.run(["sh", "-ec", f"PATH=$PATH:/opt/busybox\n{script}"], timeout=600)
        assert done.code == 0, done
        return done.stdout

    def put(self, folder, remote):
        self._root.put(folder, remote)

    def add_accounts(self, names):
        """Each has pi's key, and a home of its own."""
        self.root(f"""
            id=$((2000 + $(wc -l </etc/passwd)))
            for name in {shlex.join(names)}; do
                id=$((id + 1))
                echo "$name:x:$id:1000::/home/$name:/bin/sh" >>/etc/passwd
                echo "$name:*:19000::::::" >>/etc/shadow
                mkdir /home/$name && cp -r /root/.ssh /home/$name/ && chown -R $id /home/$name
            done""")

    def ssh_config(self, folder, text=""):
        """Trusts the board's key behind any port."""
        (folder / "ssh_config").write_text(
            f"{text}\nHost *\n  User pi\n  IdentityFile {self.key}\n  IdentityAgent none\n"
            f"  HostKeyAlias nnship-virtual\n  UserKnownHostsFile {self.machine.folder}/known_hosts\n"
        )
        return folder / "ssh_config"

    def contents(self, folder):
        """Every file and link of a release, read without the help of anything in it."""
        printed = self.root(f"""
            cd {shlex.quote(folder)}
            find . -type f ! -path './.nnship/*' ! -name env.sh -exec sha256sum {{}} +
            for link in $(find . -type l); do echo "$(readlink "$link")  $link"; done""")
        return {name: value for value, name in (line.split("  ./", 1) for line in printed.splitlines())}


class Variant:
    """The real bundle after `change(root)`, packed again with a true manifest."""

    def __init__(self, bundle, folder, change=lambda root: None, **board):
        self.root, self.path = folder / "nnship-rpi4", folder / "bundle.tar.gz"
        shutil.copytree(bundle.root, self.root, symlinks=True)
        change(self.root)
        listed = manifest.read(self.root) | {"files": manifest.entries(self.root)}
        listed["board"] |= board
        (self.root / manifest.NAME).write_text(json.dumps(listed))
        self.repack()

    def repack(self):
        pack.pack(self.root, self.root.name, self.path)


def contents_of(root):
    files = {name: entry.get("sha256") or entry["link"] for name, entry in manifest.entries(root).items()}
    return files | {manifest.NAME: hashlib.sha256((root / manifest.NAME).read_bytes()).hexdigest()}


def with_payload(seed, size=500_000):
    return lambda root: (root / "lib" / "payload.bin").write_bytes(random.Random(seed).randbytes(size))


def with_other_runner(root):
    with (root / RUNNER).open("ab") as runner:
        runner.write(b"another build")


def make_key(path, passphrase="", kind="ed25519"):
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path], check=True)
    return path.with_suffix(".pub").read_text().strip()
