"""Removes a container once standard input closes, for containers whose own input is the user's."""

import sys
from contextlib import suppress

if __name__ == "__main__":
    sys.stdin.read()
    from docker.errors import DockerException

    from nnship.engines.containers import connect

    with suppress(DockerException):
        if client := connect():
            client.api.remove_container(sys.argv[1], force=True)
