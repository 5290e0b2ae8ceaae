"""A second Docker daemon and an SSH server before it, in namespaces of their own.

They have their own network, /run, /etc/docker, accounts and processes, so the machine's daemon, its networks and its
firewall rules are out of their reach. Only the image is read from the machine's daemon.
"""

import os
import secrets
import shlex
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from nnship.devices.debian_programs import host_program
from nnship.engines.engine import supervised
from nnship.progress import SILENT
from support.rig import make_key
from support.waiting import until

TLS_PORT, SSH_PORT = 2376, 2222  # in its own network, where nothing else listens
FIRST_UID = 200000
_START = """
mount -t tmpfs none /run
mount -t tmpfs none hidden
mount -t tmpfs none /etc/docker
for name in passwd group shadow subuid subgid; do mount --bind $name /etc/$name; done
mkdir /run/sshd
busybox ip link set lo up
{sshd} -D -r -e -f "$PWD/sshd_config" &
dockerd --data-root /run/data --cgroup-parent /{cgroup} --userns-remap remapped \
    --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false --bridge none \
    -H unix:///run/docker.sock -H "unix://$PWD/docker.sock" -H tcp://127.0.0.1:{port} \
    --tlsverify --tlscacert tls/ca.pem --tlscert server.pem --tlskey server.key
"""


@dataclass(frozen=True)
class BuildServer:
    folder: Path  # has tls/, ssh_config and docker.sock. The server cannot see into hidden/.
    pid: int

    @property
    def in_its_network(self):
        return ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def docker(self, *words, **how):
        argv = ["docker", "-H", f"unix://{self.folder}/docker.sock", *map(str, words)]
        return subprocess.run(argv, capture_output=True, text=True, **how)


@contextmanager
def build_server(folder, image):
    _write_certificates(folder)
    _write_accounts(folder)
    (folder / "hidden").mkdir()
    cgroup = f"nnship-test-{secrets.token_hex(4)}"
    sshd = host_program("bookworm", "openssh-server", "usr/sbin/sshd", SILENT)
    busybox = host_program("bookworm", "busybox", "bin/busybox", SILENT)
    script = _START.format(sshd=shlex.join(sshd), cgroup=cgroup, port=TLS_PORT).replace("busybox", shlex.join(busybox))
    apart = ["unshare", "--mount", "--mount-proc", "--pid", "--kill-child", "--uts", "--ipc"]
    argv = ["unshare", "--net", *supervised([*apart, "sh", "-ec", script])]
    with (folder / "log").open("w") as log:
        how = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log, "start_new_session": True}
        with subprocess.Popen(argv, cwd=folder, **how) as process:
            server = BuildServer(folder, process.pid)
            until(lambda: process.poll() is not None or server.docker("version").returncode == 0)
            assert process.poll() is None, (folder / "log").read_text()[-3000:]
            with subprocess.Popen(["docker", "save", image], stdout=subprocess.PIPE) as saving:
                loaded = server.docker("load", stdin=saving.stdout)
            assert loaded.returncode == 0, loaded.stderr
            yield server
    for left in (path for pattern in (cgroup, f"*/{cgroup}") for path in Path("/sys/fs/cgroup").glob(pattern)):
        for group, _, _ in os.walk(left, topdown=False):
            with suppress(OSError):
                os.rmdir(group)


def _write_certificates(folder):
    def issue(name, key, certificate, *more):
        new = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}"]
        argv = ["openssl", "req", "-x509", *new, "-keyout", key, "-out", certificate, *more]
        subprocess.run(argv, cwd=folder, check=True, capture_output=True)

    (folder / "tls").mkdir()
    issue("authority", "ca.key", "tls/ca.pem", "-addext", "keyUsage=keyCertSign")
    issue("stranger", "stranger.key", "stranger.pem")
    signed = ("-CA", "tls/ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    issue("server", "server.key", "server.pem", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    issue("client", "tls/key.pem", "tls/cert.pem", *signed, "-addext", "extendedKeyUsage=clientAuth")


def _write_accounts(folder):
    ranges = f"remapped:{FIRST_UID}:65536\n"
    files = {
        "passwd": "root:x:0:0::/run:/bin/sh\nsshd:x:100:100::/run/sshd:/bin/false\nremapped:x:101:101::/:/bin/false\n",
        "group": "root:x:0:\nsshd:x:100:\nremapped:x:101:\n",
        "shadow": "root:*:19000::::::\n",
        "subuid": ranges,
        "subgid": ranges,
        "known_hosts": f"server {make_key(folder / 'host_key')}\n",
        "authorized_keys": f"{make_key(folder / 'key')}\n",
        "sshd_config": f"ListenAddress 127.0.0.1:{SSH_PORT}\nHostKey {folder}/host_key\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/authorized_keys\nPasswordAuthentication no\n"
        f'SetEnv "PATH={os.environ["PATH"]}"\n',
        # Through Include, which only OpenSSH follows.
        "ssh_config": f"Include {folder}/ssh_hosts\n",
        "ssh_hosts": f"HostName 127.0.0.1\nPort {SSH_PORT}\nHostKeyAlias server\nIdentityFile {folder}/key\n"
        f"IdentityAgent none\nUserKnownHostsFile {folder}/known_hosts\nBatchMode yes\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
