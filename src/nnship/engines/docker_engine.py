"""The toolchain as a container image."""

import os
import select
import shutil
import subprocess
import sys
import termios
import tty
from contextlib import ExitStack, suppress

import docker
from docker.errors import APIError

from nnship.engines import containers, image
from nnship.engines.capacity import host_capacity
from nnship.engines.engine import Capacity, Command, Finished, OnLine
from nnship.engines.streams import Streams
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress


class DockerEngine:
    name = "docker"

    def __init__(self, toolchain: Toolchain, client: docker.DockerClient) -> None:
        self.toolchain = toolchain
        self._client = client
        self._image = image.toolchain_tag(toolchain)

    def prepare(self, progress: Progress) -> None:
        image.ensure_image(self._client, self.toolchain, progress)

    def path(self, absolute: str) -> str:
        return absolute

    def capacity(self) -> Capacity:
        with containers.engine_errors():
            info, host = self._client.info(), host_capacity()
            if not containers.sees_our_files(self._client, self._image):
                return Capacity(info["NCPU"], info["MemTotal"])
        # Containers escape our cgroup, but whoever set its limits meant them for the build too.
        return Capacity(min(info["NCPU"], host.cores), min(info["MemTotal"], host.memory))

    def run(self, command: Command, on_line: OnLine | None = None) -> Finished:
        return containers.run(self._client, self._image, command, on_line, "host" if command.network else "none")

    def interact(self, command: Command) -> int:
        terminal = sys.stdin.isatty() and sys.stdout.isatty()
        api = self._client.api
        with (
            containers.engine_errors(),
            containers.files_there(self._client, self._image, command),
            ExitStack() as stack,
        ):
            container = containers.create(self._client, self._image, command, list(command.argv), tty=terminal)
            watchdog = [sys.executable, "-P", "-m", "nnship.engines.watchdog", container]
            stack.enter_context(subprocess.Popen(watchdog, stdin=subprocess.PIPE, start_new_session=True))
            # The engine answers this at once with headers, and with the exit code before it removes the container.
            waiting = api.post(f"{api.base_url}/containers/{container}/wait?condition=next-exit", stream=True)
            streams = stack.enter_context(containers.attached(self._client, container, terminal))
            if terminal:
                stack.callback(termios.tcsetattr, 0, termios.TCSADRAIN, termios.tcgetattr(0))
                tty.setraw(0, termios.TCSADRAIN)  # keeps what was typed ahead
                size = shutil.get_terminal_size()
                with suppress(APIError):
                    api.resize(container, height=size.lines, width=size.columns)
            _relay(streams)
            return int(waiting.json()["StatusCode"])


def _relay(streams: Streams) -> None:
    sources: list[Streams | int] = [streams, 0]
    while True:
        ready = select.select(sources, [], [])[0]
        if 0 in ready:
            typed = os.read(0, 4096)
            with suppress(OSError):  # the command may have ended, and what it printed is still to be read
                streams.send(typed) if typed else streams.end_input()
            if not typed:
                sources.remove(0)
        if streams in ready:
            if (frames := streams.receive()) is None:
                return
            for descriptor, shown in frames:
                os.write(descriptor, shown)
